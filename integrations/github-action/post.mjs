import { finish } from "./finish.mjs";
import { withoutFailing } from "./runner.mjs";

await withoutFailing(finish);
