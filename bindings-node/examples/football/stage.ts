// Draws the client's view with three.js.
import type * as ft from "foretick";
import * as three from "three";

import { BLOCKS, DOOR, GOALS, PICKUP, PITCH, type Block } from "./arena.js";
import { BALL, CRATE, PLATFORM, PLAYER, type Football } from "./rules.js";

const [TEAMS, MINE] = [[0x4aa3ff, 0xff9a3d], 0x6dffb0];

function solid(
  shape: three.BufferGeometry,
  color: number,
  more: three.MeshLambertMaterialParameters = {},
): three.Mesh {
  return Object.assign(
    new three.Mesh(shape, new three.MeshLambertMaterial({ color, ...more })),
    { castShadow: !more.transparent, receiveShadow: true },
  );
}

const box = (x: number, y: number, z: number): three.BufferGeometry =>
  new three.BoxGeometry(2 * x, 2 * y, 2 * z);

function blockOf(
  { at, half, turn }: Block,
  ...look: [number, three.MeshLambertMaterialParameters?]
): three.Mesh {
  const mesh = solid(box(half.x, half.y, half.z), ...look);
  mesh.position.copy(at);
  if (turn) mesh.quaternion.copy(turn);
  return mesh;
}

export class Stage {
  readonly #client: ft.Client<Football>;
  readonly #renderer: three.WebGLRenderer;
  readonly #scene = new three.Scene();
  readonly #camera = new three.PerspectiveCamera(42, 1.6, 1, 100);
  /** A drawn entity is the same object from frame to frame. */
  readonly #meshes = new Map<
    { pos: ft.Vec3; rot?: ft.Quat; away?: number },
    three.Mesh
  >();

  constructor(canvas: HTMLCanvasElement, client: ft.Client<Football>) {
    this.#client = client;
    this.#renderer = new three.WebGLRenderer({ canvas, antialias: true });
    this.#renderer.shadowMap.enabled = true;
    this.#renderer.setClearColor(0x0e1420);
    this.#camera.position.set(0, 22.5, 21.5);
    this.#camera.lookAt(0, 0, 1);
    const sun = Object.assign(new three.DirectionalLight(0xffffff, 2.2), {
      castShadow: true,
    });
    sun.position.set(-6, 20, 8);
    Object.assign(sun.shadow.camera, {
      left: -17,
      right: 17,
      top: 14,
      bottom: -14,
    });
    sun.shadow.mapSize.set(1024, 1024);
    this.#scene.add(
      sun,
      new three.AmbientLight(0xffffff, 1.1),
      solid(box(PITCH.x, 0.7, PITCH.z), 0x1f3d38).translateY(-0.7),
    );
    this.#scene.add(
      solid(
        new three.RingGeometry(2.4, 2.5, 48).rotateX(-Math.PI / 2),
        0x4f7d73,
      ).translateY(0.01),
    );
    const glass = { transparent: true, opacity: 0.55 };
    this.#scene.add(
      ...GOALS.map((goal, team) => blockOf(goal, TEAMS[team], glass)),
      ...BLOCKS.map((block) => blockOf(block, 0x66788f)),
    );
  }

  draw(): void {
    for (const event of this.#client.events) {
      if (event.type === "spawned" && event.kind !== "score") this.#add(event);
      if (event.type === "despawned" && event.kind !== "score")
        this.#remove(event.entity);
    }
    for (const [entity, mesh] of this.#meshes) {
      mesh.position.copy(entity.pos);
      if ("rot" in entity) mesh.quaternion.copy(entity.rot!);
      if ("away" in entity) mesh.visible = entity.away === 0;
    }
    const { clientWidth, clientHeight, width } = this.#renderer.domElement;
    if (width !== Math.floor(clientWidth * devicePixelRatio))
      this.#renderer.setDrawingBufferSize(
        clientWidth,
        clientHeight,
        devicePixelRatio,
      );
    this.#renderer.render(this.#scene, this.#camera);
  }

  #add(
    event: ft.ClientEvent<Football> & {
      type: "spawned";
      kind: "player" | "ball" | "crate" | "platform" | "door" | "pickup";
    },
  ): void {
    const isMine = this.#client.owner(event.entity) === this.#client.player;
    const mesh = {
      player: () =>
        solid(
          new three.CapsuleGeometry(PLAYER.radius, 2 * PLAYER.waist),
          isMine
            ? MINE
            : TEAMS[event.kind === "player" ? event.entity.team : 0],
        ),
      ball: () =>
        solid(new three.IcosahedronGeometry(BALL, 1), 0xffffff, {
          flatShading: true,
        }),
      crate: () => solid(box(CRATE, CRATE, CRATE), 0xb08a55),
      platform: () => solid(box(PLATFORM.x, PLATFORM.y, PLATFORM.z), 0x8f7bff),
      door: () => blockOf(DOOR, 0xd9534f),
      pickup: () =>
        solid(new three.OctahedronGeometry(PICKUP.radius * 1.3), 0xffe14d),
    }[event.kind]();
    this.#meshes.set(event.entity, mesh);
    this.#scene.add(mesh);
  }

  #remove(entity: { pos: ft.Vec3 }): void {
    const mesh = this.#meshes.get(entity);
    mesh?.removeFromParent().geometry.dispose();
    this.#meshes.delete(entity);
  }
}
