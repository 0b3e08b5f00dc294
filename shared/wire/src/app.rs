//! Apps that dial out: who is connected, and where to connect.

use leasehold_base::{
    id::{Name, Tag},
    time::Time,
};
use leasehold_definitions::files::{draft::Difference, source::SourceFile};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

/// The path at which a worker takes connections.
pub const CONNECT_PATH: &str = "/v1/connect";

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = App)]
pub struct AppView {
    pub name: Name,
    /// Those that take new work, with the newest build first.
    pub connections: Vec<ConnectionView>,
    /// How many tasks wait for it to connect.
    pub waiting: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = AppConnection)]
pub struct ConnectionView {
    pub id: Uuid,
    pub build: Option<String>,
    /// What the process calls itself.
    pub name: Option<String>,
    pub worker: String,
    pub slots: i32,
    pub running: i32,
    #[schema(value_type = String, format = DateTime)]
    pub connected_at: Time,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct ConnectRequest {
    pub build: Option<Tag>,
    /// Like a definition file. A process sends them only until one request has been answered.
    #[schema(value_type = Option<Object>)]
    pub definitions: Option<Map<String, Value>>,
}

impl ConnectRequest {
    /// With a line for each key, so that a problem's place means something.
    pub fn file(&self, app: &Name) -> Option<SourceFile> {
        let definitions = Value::Object(self.definitions.clone()?);
        Some(SourceFile { name: format!("the app `{app}`"), text: format!("{definitions:#}") })
    }
}

#[derive(Serialize, ToSchema)]
pub struct ConnectResponse {
    /// WebSocket addresses, with the least busy first. One that leads to several workers is listed twice.
    pub urls: Vec<String>,
    /// Null unless the definitions were applied.
    pub applied: Option<Vec<Difference>>,
    /// Why they were not, or why there is no address.
    pub note: Option<String>,
}

impl ConnectResponse {
    pub fn url_of(worker: std::net::SocketAddr) -> String {
        format!("ws://{worker}{CONNECT_PATH}")
    }
}
