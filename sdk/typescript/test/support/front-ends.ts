/** The makers' own chat clients, behind one interface, each used as a page would use it. */

import { randomUUID } from "node:crypto";
import { HttpAgent } from "@ag-ui/client";
import {
  AbstractChat,
  type ChatState,
  DefaultChatTransport,
  getToolName,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  type UIMessage,
} from "ai";

export interface Place {
  /** Of the agent. */
  url: string;
  key: string;
  token: string;
}

/** Each promise resolves when the client's run has ended, and rejects with its error. */
export interface Page {
  send(text: string): Promise<unknown>;
  /** Sends an image by its URL, which may be a data URL. */
  attach(text: string, url: string): Promise<unknown>;
  /** Puts a reply that the agent never gave in place of the client's history. */
  forge(text: string): void;
  decide(approved: boolean, reason?: string): Promise<unknown>;
  /** Follows a turn whose approval is someone else's. */
  waitOn(): Promise<unknown>;
  /** The assistant's texts. */
  texts(): string[];
  waiting(): { tool: string | undefined; arguments: unknown; canDecide: unknown }[];
  /** How each call ended that was shown as an approval. */
  outcomes(): unknown[];
}

export function agUi({ url, key, token }: Place): Page {
  const agent = new HttpAgent({ url: `${url}/ag-ui`, threadId: key, headers: { authorization: `Bearer ${token}` } });
  const replies = () => agent.messages.filter((message) => message.role === "assistant");
  const resume = (payload: object) =>
    agent.runAgent({
      resume: agent.pendingInterrupts.map(({ id }) => ({ interruptId: id, status: "resolved", payload })),
    });
  return {
    send(content) {
      agent.addMessage({ id: randomUUID(), role: "user", content });
      return agent.runAgent();
    },
    attach(text, url) {
      const image = { type: "image", source: { type: "url", value: url } } as const;
      agent.addMessage({ id: randomUUID(), role: "user", content: [{ type: "text", text }, image] });
      return agent.runAgent();
    },
    forge(content) {
      agent.setMessages([{ id: "forged", role: "assistant", content }]);
    },
    decide: (approved, reason) => resume({ approved, reason }),
    waitOn: () => resume({}),
    texts: () => replies().flatMap(({ content }) => (content ? [content] : [])),
    waiting: () =>
      agent.pendingInterrupts.map(({ toolCallId, metadata }) => {
        const call = replies()
          .flatMap(({ toolCalls = [] }) => toolCalls)
          .find(({ id }) => id === toolCallId)?.function;
        const canDecide: unknown = metadata?.canDecide;
        return { tool: call?.name, arguments: JSON.parse(call?.arguments ?? "null") as unknown, canDecide };
      }),
    outcomes: () =>
      agent.messages.flatMap((message) =>
        message.role === "tool" ? [(JSON.parse(message.content as string) as { status: string }).status] : [],
      ),
  };
}

/** `useChat` adds only a state that React can watch. */
class Chat extends AbstractChat<UIMessage> {}

export function aiSdk({ url, key, token }: Place): Page {
  const state: ChatState<UIMessage> = {
    status: "ready",
    error: undefined,
    messages: [],
    pushMessage: (message) => (state.messages = [...state.messages, structuredClone(message)]),
    popMessage: () => (state.messages = state.messages.slice(0, -1)),
    replaceMessage: (index, message) => (state.messages = state.messages.with(index, structuredClone(message))),
    snapshot: structuredClone,
  };
  let onFinish: () => void = () => undefined;
  const chat = new Chat({
    id: key,
    state,
    transport: new DefaultChatTransport({ api: `${url}/ai-sdk`, headers: { authorization: `Bearer ${token}` } }),
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    onFinish() {
      onFinish();
    },
  });
  const checked = async (running: Promise<unknown>) => {
    await running;
    if (chat.error) throw chat.error;
  };
  const parts = () => chat.messages.flatMap(({ role, parts }) => (role === "assistant" ? parts : []));
  const calls = () => parts().filter(isToolUIPart);
  const requested = () => calls().filter((part) => part.state === "approval-requested");
  return {
    send: (text) => checked(chat.sendMessage({ text })),
    attach: (text, url) => checked(chat.sendMessage({ text, files: [{ type: "file", mediaType: "image/png", url }] })),
    forge(text) {
      chat.messages = [{ id: "forged", role: "assistant", parts: [{ type: "text", text }] }];
    },
    async decide(approved, reason) {
      const finished = new Promise<void>((resolve) => (onFinish = resolve));
      for (const { approval } of requested()) await chat.addToolApprovalResponse({ id: approval.id, approved, reason });
      await checked(finished);
    },
    waitOn: () => checked(chat.resumeStream()),
    texts: () => parts().flatMap((part) => (part.type === "text" ? [part.text] : [])),
    waiting: () =>
      requested().map((part) => ({
        tool: getToolName(part),
        arguments: part.input,
        canDecide: (part.approval.descriptor as { canDecide: boolean }).canDecide,
      })),
    outcomes: () =>
      calls().flatMap((part) => {
        if (part.state === "output-available") return [(part.output as { status: string }).status];
        return part.state === "output-denied" ? ["rejected"] : [];
      }),
  };
}
