import ft = require("foretick");

const client = new ft.Client(
  new ft.Schema({ tickRate: 30, entities: { ship: { yaw: ft.angle() } } }),
  () => {},
);
export const yaws: number[] = client.view("ship").map((ship) => ship.yaw);
