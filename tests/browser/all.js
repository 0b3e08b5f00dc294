// The browser tests of the default suite.

import { suite } from "./rig/suite.js";

await suite("the console and OIDC", new URL("scenarios/", import.meta.url));
