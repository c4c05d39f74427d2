// A match in a Colyseus room. The room is described by what is used of it, so nothing of Colyseus is imported.
export { hostMatch, type HostOptions } from "./colyseus/host.js";
export { joinMatch, type Ending, type JoinOptions } from "./colyseus/join.js";
export { hostLastingMatch, type LastingOptions } from "./colyseus/lasting.js";
export type {
  ClientRoom,
  LastingRoom,
  Matchmaker,
  Presence,
  RoomMember,
  ServerRoom,
} from "./colyseus/rooms.js";
