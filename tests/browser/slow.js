// The browser tests that need many rows or long waits. Each request goes to the other of two API replicas.

import { suite } from "./rig/suite.js";

await suite("the console on two replicas", new URL("slow/", import.meta.url), { replicas: 2 });
