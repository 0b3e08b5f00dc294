// One connection of an app: that which plans the agent `stock`, or that which plans `concierge`.

import WebSocket from "ws";
import { client } from "./leasehold.js";
import { until } from "./until.js";

export const APP = "warehouse";
export const CHAT_APP = "front-desk";

export async function connectApp(url, key, { app, ...hello }) {
  const address = await until("a worker to listen", async () => {
    return (await client(url, key)("POST", `/v1/apps/${app}/connect`, {})).urls[0];
  });
  const socket = new WebSocket(address, { headers: { authorization: `Bearer ${key}` } });
  const send = (message) => socket.send(JSON.stringify(message));
  const received = [];
  socket.on("open", () => send({ type: "hello", app, ...hello }));
  socket.on("message", (frame) => {
    for (const message of String(frame)
      .split("\n")
      .map((line) => JSON.parse(line))) {
      if (message.type === "ping") send({ type: "pong" });
      else received.push(message);
    }
  });
  const next = (type) => until(`a ${type} message`, () => received[0]?.type === type && received.shift());
  await next("welcome");
  return {
    /** Waits for a request for a step, and gives the function that answers it, whose `say` streams words first. */
    async nextStep() {
      const { id } = await next("plan");
      const decide = (action) => send({ type: "reply", id, status: 200, body: { action } });
      return Object.assign(decide, { say: (text) => send({ type: "text", id, text }) });
    },
    close: () => socket.terminate(),
  };
}
