import { finish } from "./finish.mjs";
import { input, withoutFailing } from "./runner.mjs";
import { start } from "./start.mjs";

await withoutFailing(input("finish").toLowerCase() === "true" ? finish : start);
