use foretick::{Client, Micros, Random, SECOND, Vec2};

use crate::state::{Ball, Command, Ship};
use crate::walls::HALF_SIZE;

/// Plays from what its client draws, as a person would.
pub struct Bot {
    random: Random,
    /// Where it is heading, or none for the ball.
    goal: Option<Vec2>,
    next_plan: Micros,
    next_press: Micros,
}

impl Bot {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Random::new(seed),
            goal: None,
            next_plan: Micros::MIN,
            next_press: Micros::MIN,
        }
    }

    /// The input for the frame at `now`.
    pub fn command(&mut self, client: &Client, now: Micros) -> Command {
        let Some((id, me)) = client.mine::<Ship>().next() else {
            return Command::default();
        };
        if now >= self.next_plan {
            let spot = Vec2::new(
                self.random.between(-1.0, 1.0) * HALF_SIZE.x,
                self.random.between(-1.0, 1.0) * HALF_SIZE.y,
            );
            self.goal = (self.random.below(3) > 0).then_some(spot * 0.9);
            self.next_plan = now + SECOND + Micros::from(self.random.below(1_500_000));
        }
        let goal = self
            .goal
            .or_else(|| client.view::<Ball>().next().map(|(_, ball)| ball.pos))
            .unwrap_or_default();
        let team = |ship| client.owner(ship).map(|player| player.0 % 2);
        let rivals = client
            .view::<Ship>()
            .filter(|(other, ship)| team(*other) != team(id) && ship.hp > 0)
            .map(|(_, ship)| ship.pos - me.pos);
        let target = rivals
            .min_by(|a, b| a.dot(*a).total_cmp(&b.dot(*b)))
            .unwrap_or(goal - me.pos);

        let mut command = Command {
            thrust: (goal - me.pos).limited(1.0),
            aim: target.angle(),
            ..Command::default()
        };
        if now >= self.next_press {
            self.next_press = now + SECOND / 3 + Micros::from(self.random.below(900_000));
            command.aim += self.random.between(-0.25, 0.25);
            match self.random.below(8) {
                0 => command.beam = true,
                1 => (command.dash, command.aim) = (true, command.thrust.angle()),
                _ => command.fire = true,
            }
        }
        command
    }
}
