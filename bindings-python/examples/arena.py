"""Joins the arena on the Rust or the Node server. It needs pygame-ce."""

import argparse
import time
from pathlib import Path

import arena_rules as rules
import foretick as ft
import pygame
from arena_schema import Ball, Beam, Command, Level, Score, Ship, Shot, Spark

SCALE = 28
SIZE = (int(2 * rules.HALF_SIZE.x * SCALE), int(2 * rules.HALF_SIZE.y * SCALE))
TEAMS = ("deepskyblue", "orange")
HELP = "WASD steers, the mouse aims, left fires, right beams, space dashes"


def pixel(pos: ft.Vec2) -> tuple[float, float]:
    return SIZE[0] / 2 + pos.x * SCALE, SIZE[1] / 2 - pos.y * SCALE


def read_input(client: ft.Client) -> Command:
    keys, (left, _, right) = pygame.key.get_pressed(), pygame.mouse.get_pressed()[:3]
    mouse = ft.Vec2(*pygame.mouse.get_pos())
    aim = next((-(mouse - pixel(ship.pos)).angle() for ship in client.mine(Ship)), 0)
    thrust = ft.Vec2(
        keys[pygame.K_d] - keys[pygame.K_a], keys[pygame.K_w] - keys[pygame.K_s]
    )
    return Command(
        thrust=thrust, aim=aim, fire=left, beam=right, dash=keys[pygame.K_SPACE]
    )


def draw(
    screen: pygame.Surface,
    font: pygame.font.Font,
    client: ft.Client,
    effects: list[ft.Effect],
) -> None:
    screen.fill("gray8")
    for centre, half in rules.blocks(client.world):
        pygame.draw.rect(
            screen,
            "gray35",
            (pixel(centre + ft.Vec2(-half.x, half.y)), tuple(half * 2 * SCALE)),
        )
    for team, side in enumerate((-1, 1)):
        posts = [
            pixel(ft.Vec2(side * rules.HALF_SIZE.x, end * rules.GOAL_HALF_WIDTH))
            for end in (-1, 1)
        ]
        pygame.draw.line(screen, TEAMS[team], posts[0], posts[1], 8)
    for ball in client.view(Ball):
        pygame.draw.circle(screen, "white", pixel(ball.pos), rules.BALL_RADIUS * SCALE)
    for shot in client.view(Shot):
        pygame.draw.circle(screen, "yellow", pixel(shot.pos), 4)
    for ship in client.view(Ship):
        colour = TEAMS[(client.owner(ship) or 0) % 2] if ship.hp else "gray30"
        outline = 0 if client.owner(ship) == client.player else 3
        pygame.draw.circle(
            screen, colour, pixel(ship.pos), rules.SHIP_RADIUS * SCALE, outline
        )
        pygame.draw.line(
            screen,
            "white",
            pixel(ship.pos),
            pixel(ship.pos + ft.Vec2.from_angle(ship.aim)),
            2,
        )
    for effect in effects:
        if beam := effect.read(Beam):
            pygame.draw.line(screen, "magenta", pixel(beam.from_), pixel(beam.to), 3)
        elif spark := effect.read(Spark):
            pygame.draw.circle(screen, "red", pixel(spark.at), 10, 2)
    stats, status = client.stats(), str(client.disconnect_reason or client.status)
    for score in client.view(Score):
        status += f"   {score.goals[0]} : {score.goals[1]}   RTT {(stats.rtt or 0) * 1e3:.0f} ms"
    screen.blit(
        font.render(
            f"{status}   {stats.corrections} corrections\n{HELP}", True, "gray80"
        ),
        (12, 8),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", nargs="?", default="127.0.0.1:7777")
    parser.add_argument(
        "--token", type=Path, help="a token's file, for a server beyond loopback"
    )
    parser.add_argument(
        "--link", default="perfect", help="a bad link to put in front of the real one"
    )
    parser.add_argument("--seconds", type=float, default=float("inf"))
    parser.add_argument("--screenshot", help="where to save the last frame")
    given = parser.parse_args()
    host, _, port = given.server.rpartition(":")

    pygame.display.init()
    pygame.font.init()
    screen, font = pygame.display.set_mode(SIZE), pygame.font.Font(size=22)
    effects: list[tuple[float, ft.Effect]] = []
    with ft.Client(rules.schema, rules.step, instant=True) as client:
        token = given.token.read_bytes() if given.token else None
        ft.connect_udp(
            client, host=host.strip("[]"), port=int(port), token=token, link=given.link
        )
        end = time.monotonic() + given.seconds
        while (now := time.monotonic()) < end and not any(
            it.type == pygame.QUIT for it in pygame.event.get()
        ):
            client.update(read_input(client))
            # There is nothing to load, so the client says at once that it is ready.
            for event in client.events:
                if isinstance(event, ft.Message) and (level := event.read(Level)):
                    client.send(level)
            effects = [(since, it) for since, it in effects if now - since < 0.15]
            effects += [
                (now, event) for event in client.events if isinstance(event, ft.Effect)
            ]
            draw(screen, font, client, [effect for _, effect in effects])
            pygame.display.flip()
            client.wait(now + 1 / 60 - time.monotonic())
        print(f"{client.status}, with {len(client.view(Ship))} ships in view")
    if given.screenshot:
        pygame.image.save(screen, given.screenshot)


if __name__ == "__main__":
    main()
