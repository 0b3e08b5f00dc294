//! The definitions that most tests start from.

pub const BASICS: &str = "
tools:
  read: {risk: R0, http: {url: WORLD/read}, retry: {initial: 50ms, max_attempts: 3}}
  write: {risk: R2, permission: use, http: {url: WORLD/write}, retry: {initial: 50ms, max_attempts: 3}}
  auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}}
  pay: {risk: R3, permission: use, http: {url: WORLD/pay}, allow: args.cents <= 500, approval: {permission: approve, impact: 'Pays ${{ args.cents }}.'}}
  wipe: {risk: R4}
agents:
  script: {planner: {http: {url: WORLD/script}}, tools: [read, write, auto, pay, wipe], spawns: [script], retry: {initial: 50ms, max_attempts: 3}}
";
