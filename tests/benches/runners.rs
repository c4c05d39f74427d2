//! Runners at 5 m/s, who turn to a new heading every few seconds at 10 m/s².

use foretick::{Random, Vec2, Vec3};

pub struct Runners {
    /// Each one's position, velocity, and the velocity that it wants.
    bodies: Vec<[Vec2; 3]>,
    pub half_side: f32,
    random: Random,
}

impl Runners {
    pub fn new(count: usize, half_side: f32) -> Self {
        let mut runners = Self {
            bodies: Vec::new(),
            half_side,
            random: Random::new(1),
        };
        for _ in 0..count {
            let (pos, heading) = (runners.somewhere(), runners.somewhere().normalized() * 5.0);
            runners.bodies.push([pos, heading, heading]);
        }
        runners
    }

    pub fn places(&self) -> impl Iterator<Item = Vec3> {
        self.bodies
            .iter()
            .map(|[pos, ..]| Vec3::new(pos.x, pos.y, 2.0 * (pos.x / 15.0).sin()))
    }

    pub fn somewhere(&mut self) -> Vec2 {
        Vec2::new(
            self.random.between(-1.0, 1.0),
            self.random.between(-1.0, 1.0),
        ) * self.half_side
    }

    pub fn advance(&mut self) {
        for at in 0..self.bodies.len() {
            let goal = (self.random.below(75) == 0).then(|| self.somewhere());
            let [pos, vel, wanted] = &mut self.bodies[at];
            *wanted = goal.map_or(*wanted, |goal| (goal - *pos).normalized() * 5.0);
            *vel += (*wanted - *vel).limited(10.0 / 30.0);
            *pos += *vel / 30.0;
        }
    }
}
