//! A picture of what needs a tool and what it needs, as a column, so that it fits a narrow screen.

use maud::{Markup, html};
use toolwright::ToolSpec;
use toolwright_client::api::Health;

use super::layout::{shortened, tool_url};
use crate::catalog::{Catalog, Entry};

const MOST_A_SIDE: usize = 12;
const ROW: usize = 44;

struct Node {
    label: String,
    url: Option<String>,
    health: Health,
}

pub fn draw(catalog: &Catalog, entry: &Entry, tool: &ToolSpec) -> Markup {
    let node = |(entry, tool): (&Entry, &ToolSpec)| Node {
        label: format!("{} {}", tool.id(), entry.record.version),
        url: Some(tool_url(&entry.record.name, tool.id().name(), &entry.record.version)),
        health: catalog.tool_state(entry, tool).health,
    };
    let contract = tool.contract();
    let above =
        capped(contract.capability.iter().flat_map(|own| catalog.dependants(own)).map(node));
    let below = capped(contract.depends_on.iter().map(|needed| {
        let gone =
            || Node { label: format!("{needed}: not offered"), url: None, health: Health::Down };
        catalog.providers(needed).into_iter().next().map_or_else(gone, node)
    }));
    if above.is_empty() && below.is_empty() {
        return html! { p.quiet { "It needs no other tool, and none needs it." } };
    }
    let (own, rows) = (above.len(), above.len() + 1 + below.len());
    let middle = |row: usize| row * ROW + ROW / 2;
    html! {
        svg viewBox={ "0 0 400 " (rows * ROW) } role="group" aria-label="An arrow leads from a tool to one that it needs" {
            marker #arrow viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto" { path d="M0 0L8 4L0 8z" {} }
            @for (row, node) in above.iter().enumerate() {
                path.edge d=(format!("M44 {}H20V{}", middle(row), middle(own) - 16)) {}
                (boxed(node, 44, middle(row)))
            }
            g.own { (boxed(&Node { url: None, ..node((entry, tool)) }, 1, middle(own))) }
            @for (row, node) in (own + 1..).zip(&below) {
                path.edge d=(format!("M20 {}V{}H44", middle(own) + 16, middle(row))) {}
                (boxed(node, 44, middle(row)))
            }
        }
        p.quiet { "An arrow leads from a tool to one that it needs." }
    }
}

fn capped(mut nodes: impl Iterator<Item = Node>) -> Vec<Node> {
    let mut kept: Vec<_> = nodes.by_ref().take(MOST_A_SIDE).collect();
    let more = Some(nodes.count()).filter(|more| *more > 0);
    kept.extend(more.map(|more| Node {
        label: format!("and {more} more"),
        url: None,
        health: Health::Unknown,
    }));
    kept
}

fn boxed(node: &Node, left: usize, middle: usize) -> Markup {
    let health = node.health;
    html! {
        a href=[&node.url] {
            title { (node.label) ": " (health) }
            rect x=(left) y=(middle - 16) width=(399 - left) height="32" rx="6" {}
            circle.(health) cx=(left + 16) cy=(middle) r="5" {}
            text x=(left + 30) y=(middle + 5) { (shortened(&node.label, 36)) }
        }
    }
}
