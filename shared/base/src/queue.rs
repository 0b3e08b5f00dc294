//! Where a task that can run waits for a worker.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::id::{Name, Tag};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Queue {
    /// An agent's `queue`, for the workers that are told to serve it.
    Named(Name),
    /// For the workers that hold a connection of this build. Without one, of the newest build that is connected.
    App { app: Name, build: Option<Tag> },
}

impl Queue {
    pub fn of_app(app: &Name) -> Self {
        Self::App { app: app.clone(), build: None }
    }

    pub fn app(&self) -> Option<&Name> {
        if let Self::App { app, .. } = self { Some(app) } else { None }
    }

    /// Builds come and go, so an app's builds share one queue at the broker.
    pub fn for_wake_ups(&self) -> Self {
        self.app().map_or_else(|| self.clone(), Self::of_app)
    }
}

/// It is stored in this form, which SQL also takes apart. No name holds a colon.
impl fmt::Display for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => name.fmt(f),
            Self::App { app, build: None } => write!(f, "app:{app}"),
            Self::App { app, build: Some(build) } => write!(f, "app:{app}:{build}"),
        }
    }
}

impl FromStr for Queue {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = |text: &str| text.parse().map_err(|_| "not a queue");
        let Some(rest) = text.strip_prefix("app:") else { return name(text).map(Self::Named) };
        let (app, build) = rest.split_once(':').map_or((rest, None), |(app, build)| (app, Some(build)));
        Ok(Self::App { app: name(app)?, build: build.map(str::parse).transpose()? })
    }
}

impl TryFrom<String> for Queue {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Queue> for String {
    fn from(queue: Queue) -> Self {
        queue.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_queue_is_read_back_from_its_text() {
        for (text, at_broker) in [("app", "app"), ("app:shop", "app:shop"), ("app:shop:sha256:1 f", "app:shop")] {
            let queue: Queue = text.parse().unwrap();
            assert_eq!([queue.to_string(), queue.for_wake_ups().to_string()], [text, at_broker]);
        }
    }
}
