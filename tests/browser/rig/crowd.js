// Many rows, made in SQL as copies of a few real ones.

import { refund } from "./world.js";

/** Gives a tenant `count` more tasks, open reviews, closed reviews, audit entries, threads and users. */
export async function crowd(rig, team, count) {
  const open = await team.review([refund()], { labels: { customer: "0" } });
  const closed = await team.review([refund()]);
  await team.decide("linus", closed, "reject");
  await team.reaches(closed.task_id, "succeeded");
  await team.say("grace", "order-0", "Hello", []);

  // Ids follow the clock, so each copy is a little older than its original.
  const id = (of) =>
    `(lpad(to_hex(${Number.parseInt(of.replace("-", "").slice(0, 12), 16)} - n * 100), 12, '0') || '7000800000' || substr(md5('${of}' || n), 1, 10))::uuid`;
  const copies = (table, where, changes) => `
    CREATE TEMP TABLE copies AS SELECT original.*, n FROM (SELECT * FROM ${table} WHERE ${where} LIMIT 1) original, generate_series(1, ${count}) n;
    UPDATE copies SET ${changes};
    ALTER TABLE copies DROP n;
    INSERT INTO ${table} SELECT * FROM copies;
    DROP TABLE copies;`;
  const [task, tenant] = [id(closed.task_id), `tenant = '${team.tenant}'`];
  const review = (of) =>
    copies(
      "reviews",
      `id = '${of.id}'`,
      `id = ${id(of.id)}, task_id = ${task}, holds_task = false,
      body = replace(replace(body, '${of.id}', ${id(of.id)}::text), '${of.task_id}', ${task}::text)`,
    );
  await rig.leasehold.sql(
    [
      copies("tasks", `id = '${closed.task_id}'`, `id = ${task}`),
      copies(
        "briefs",
        `task_id = '${closed.task_id}'`,
        `task_id = ${task}, labels = ARRAY['customer=' || n, 'customer:' || n]`,
      ),
      review(open),
      review(closed),
      copies("audit", `task_id = '${closed.task_id}'`, `id = ${id(closed.id)}, task_id = ${task}`),
      copies("threads", tenant, `id = ${id(open.id)}, key = 'order-' || n, last_turn = 0`),
      copies("users", `${tenant} AND name = 'ada'`, "name = 'user-' || n"),
      "ANALYZE",
    ].join(""),
  );
  return {
    inbox: "/console",
    "for-me": "/console?for=me",
    review: `/console/reviews/${open.id}`,
    next: `/console/reviews/${open.id}/next`,
    history: "/console/history",
    "own-history": "/console/history?decided_by=grace",
    tasks: "/console/tasks",
    "cancel-all": "/console/actions?agent=support&action=cancel",
    search: "/console/search?q=customer%3D42",
    "search-for-id": "/console/search?q=0123abcd",
    threads: "/console/threads",
    overview: "/console/overview",
    versions: "/console/agents/support",
    audit: "/console/audit",
    "audit-by-tool": "/console/audit?tool=add_note",
    users: "/console/users",
  };
}
