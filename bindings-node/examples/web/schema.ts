// Written by `foretick schema`. Change the schema's document, not this.
import * as ft from 'foretick/client';

export const schema = new ft.Schema({
  tickRate: 30,
  input: {
    thrust: ft.vec2({ range: [-1, 1], precision: 0.015625 }),
    aim: ft.angle({ precision: 0.01, latched: true }),
    fire: ft.button(),
    beam: ft.button(),
    dash: ft.button(),
  },
  entities: {
    ship: ft.kind(
      {
        pos: ft.vec2({ watchPrecision: 0.01, position: true }),
        vel: ft.vec2({ watchPrecision: 0.1 }),
        aim: ft.angle({ precision: 0.01 }),
        hp: ft.integer(0, 3, { watched: true }),
        kills: ft.integer(0, 9999),
        wait: ft.integer(0, 255, { audience: 'owner' }),
        dash: ft.rootMotion({ audience: 'owner' }),
      },
      { capacity: 8 },
    ),
    shot: ft.kind(
      {
        pos: ft.vec2({ watchPrecision: 0.01, position: true }),
        heading: ft.angle({ precision: 0.01 }),
        ship: ft.entity(),
      },
      { capacity: 22 },
    ),
    ball: ft.kind({ pos: ft.vec2({ position: true }), vel: ft.vec2() }, { capacity: 1, predict: 'everyone' }),
  },
  singletons: {
    score: ft.kind(
      { goals: ft.array(ft.integer(0, 9999, { watched: true }), 2), mirrored: ft.boolean() },
      { predict: 'nobody' },
    ),
  },
  messages: {
    kill: { by: ft.entity(), victim: ft.entity() },
    level: { number: ft.integer(1, 9999) },
    pause: { on: ft.boolean() },
  },
  effects: {
    beam: { from: ft.vec2({ precision: 0.015625 }), to: ft.vec2({ precision: 0.015625 }) },
    spark: { at: ft.vec2({ precision: 0.015625 }) },
  },
});

export type Definition = typeof schema.definition;
export type Command = ft.Values<Definition['input']>;
export type Ship = ft.Entity<Definition['entities']['ship']>;
export type Shot = ft.Entity<Definition['entities']['shot']>;
export type Ball = ft.Entity<Definition['entities']['ball']>;
export type Score = ft.Entity<Definition['singletons']['score']>;
export type Kill = ft.Values<Definition['messages']['kill']>;
export type Level = ft.Values<Definition['messages']['level']>;
export type Pause = ft.Values<Definition['messages']['pause']>;
export type Beam = ft.Values<Definition['effects']['beam']>;
export type Spark = ft.Values<Definition['effects']['spark']>;
