//! Who is connected, for the overview.

use leasehold_base::{text::counted, time::Time};
use leasehold_wire::app::AppView;
use maud::{Markup, html};

use super::parts;

pub(super) fn table(apps: &[AppView], now: Time) -> Markup {
    html! {
        section.card.scroll tabindex="0" aria-label="Apps" {
            h2 { "Apps" }
            table.stacks {
                thead { tr { @for name in ["App", "Build", "Process", "Worker", "Connected"] { th { (name) } } th.number { "Slots in use" } } }
                tbody {
                    @for app in apps {
                        @if app.connections.is_empty() {
                            tr { th scope="row" { (app.name) } td colspan="5" { "Not connected, with " (counted(app.waiting, "task")) " waiting for it" } }
                        }
                        @for connection in &app.connections {
                            tr {
                                th scope="row" { (app.name) }
                                @for (label, said) in [("Build", &connection.build), ("Process", &connection.name)] {
                                    td data-label=(label) { (parts::text(said.as_deref().unwrap_or("–"))) }
                                }
                                td data-label="Worker" { (parts::text(&connection.worker)) }
                                td data-label="Connected" { (parts::ago(connection.connected_at, now)) }
                                td.number data-label="Slots in use" { (connection.running) " of " (connection.slots) }
                            }
                        }
                    }
                }
            }
        }
    }
}
