/** How corrections are hidden. */
export type Smoothing =
  | "off"
  | {
      /** `exponential` halves the offset every `time`; `linear` ends it `time` after the correction. */
      decay?: "exponential" | "linear";
      /** In milliseconds. The default is 100. */
      time?: number;
      /** A longer offset is cut to this length. */
      clampDistance?: number;
      /** A longer offset is dropped, so the picture snaps. */
      snapDistance?: number;
    };
