import { isNonGlibcLinuxSync } from "detect-libc";

/** The addon for this system. One for glibc may load on musl and crash later, so each has its own name. */
export const ADDON = `foretick.${process.platform}-${process.arch}${isNonGlibcLinuxSync() ? "-musl" : ""}.node`;
