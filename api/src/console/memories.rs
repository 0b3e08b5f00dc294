//! What is remembered about the visitor, who can change and delete each.

use leasehold_engine::{access::Role, model::thread::Memory};
use maud::{Markup, html};

use super::{error_page::Shown, parts, visitor::Visitor};
use crate::state::Api;

pub(super) fn card(visitor: &Visitor, memories: &[Memory]) -> Markup {
    html! {
        @if !memories.is_empty() {
            section.card.stack aria-label="Memories" {
                h2 { "Remembered about you" }
                @for Memory { name, content, .. } in memories {
                    form.stack.memory method="post" action="/console/memories" {
                        (parts::csrf(visitor))
                        label { (name) textarea name="content" { (visitor.typed.raw("content").filter(|_| visitor.typed.get("change") == Some(name)).unwrap_or(content)) } }
                        div.buttons {
                            button name="change" value=(name) aria-label={ "Save " (name) } { "Save" }
                            button name="forget" value=(name) aria-label={ "Forget " (name) } { "Forget" }
                        }
                    }
                }
            }
        }
    }
}

/// Gives the page to go to.
pub(super) async fn change(api: &Api, visitor: &Visitor) -> Shown<String> {
    let (by, form) = (&visitor.by.principal, &visitor.typed);
    let owner = (&by.tenant, &by.user);
    by.require(Role::Member)?;
    match form.parsed("change")? {
        Some(name) => drop(api.store.remember(owner, name, form.lines("content")).await??),
        // A second click finds it gone, which is what was wanted.
        None => drop(api.store.forget(owner, &form.required("forget")?).await?),
    }
    Ok("/console/threads".into())
}
