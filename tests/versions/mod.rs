//! Transcripts, canaries, shadows and the figures that compare versions.

mod acceptance;
mod figures;
mod rollout;
mod shadows;
mod transcripts;

use crate::support::*;

/// A version of `bot` that finishes with this word.
fn saying(word: &str) -> String {
    format!("agents: {{bot: {{planner: {{workflow: [{{finish: {word}}}]}}}}}}")
}

/// Gives what `apply` prints.
pub async fn canary(rig: &Rig, percent: &str, definitions: &str) -> String {
    let file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
    std::fs::write(&file, definitions.replace("WORLD", &rig.world.url)).unwrap();
    rig.launch(&format!("apply --canary {percent}")).arg(file.path()).ok().await
}
