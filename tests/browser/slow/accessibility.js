// Every kind of page, read by axe-core and fitted to a phone.

import assert from "node:assert/strict";
import { accessibilityFaults } from "../rig/accessibility.js";
import { scenario } from "../rig/scenario.js";
import { tour } from "../rig/tour.js";

scenario(
  "every page passes axe in light and dark, and fits a phone",
  async ({ team }) => assert.deepEqual(await accessibilityFaults(team, await tour(team)), []),
  // The tenant of the schedule in the definitions.
  "acme",
);
