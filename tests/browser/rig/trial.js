// An agent with a model, whose second version is on trial.

import { taskPath } from "./team.js";

export const LIVE = "Promise a refund.";
export const CANDIDATE = `Promise <b data-injected>nothing</b> about ${"8".repeat(120)}.`;

const definitions = (agent, instructions) => `
models:
  stand_in: { api: openai-chat, name: small, base_url: "WORLD" }
agents:
  ${agent}:
    planner: { model: stand_in, instructions: ${JSON.stringify(instructions)} }
    tools: [get_order, add_note]
`;

/** One live task with feedback, and its shadow. All tenants share the agents, so each test names its own. */
export async function trial(rig, team, agent) {
  await rig.apply(definitions(agent, LIVE));
  const live = (await team.api.ada("POST", "/v1/tasks", { agent, input: "Where is my grinder?" })).id;
  await team.reaches(live, "succeeded");
  await team.api.linus("POST", `/v1/tasks/${live}/feedback`, { score: 0.5, note: "It promised too much." });
  await rig.apply(definitions(agent, CANDIDATE), { canary: 0 });
  const [shadow] = (await team.api.grace("POST", `/v1/agents/${agent}/try`, {})).tasks;
  await team.reaches(shadow, "succeeded");
  return {
    live,
    paths: {
      "task-with-feedback": taskPath(live),
      shadow: taskPath(shadow),
      transcript: `${taskPath(shadow)}/transcript`,
      versions: `/console/agents/${agent}`,
    },
  };
}
