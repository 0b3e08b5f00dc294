//! Charts as inline SVG.

use maud::{Markup, html};

const HEIGHT: f64 = 100.0;
const SLOT: usize = 10;

pub(super) struct Bar {
    /// Stacked from the bottom, each with its tone.
    pub parts: Vec<(f64, &'static str)>,
    /// Shown on hover, and read out in place of the picture.
    pub caption: String,
}

/// `scale` writes the value at the top of the chart, and `axis` goes under it.
pub(super) fn bars(title: &str, figure: &str, bars: &[Bar], scale: fn(f64) -> String, axis: &[&str]) -> Markup {
    let total = |bar: &Bar| bar.parts.iter().map(|(value, _)| value).sum::<f64>();
    let top = bars.iter().map(total).fold(0.0, f64::max);
    let captions: Vec<_> = bars.iter().filter(|bar| total(bar) > 0.0).map(|bar| &*bar.caption).collect();
    html! {
        figure.card.chart {
            figcaption { span { (title) } strong { (figure) } }
            span.meta.scale { @if top > 0.0 { "Peak " (scale(top)) } @else { "Nothing yet" } }
            svg viewBox={ "0 0 " (bars.len() * SLOT) " " (HEIGHT) } preserveAspectRatio="none" role="img" aria-label={ (title) ": " (captions.join("; ")) } {
                @for (index, bar) in bars.iter().enumerate() {
                    g {
                        title { (bar.caption) }
                        rect.track x=(index * SLOT + 1) width=(SLOT - 2) height=(HEIGHT) {}
                        @for (layer, (value, tone)) in bar.parts.iter().enumerate().filter(|(_, (value, _))| *value > 0.0) {
                            @let reach = bar.parts[..=layer].iter().map(|(value, _)| value).sum::<f64>() / top * HEIGHT;
                            rect.(tone) x=(index * SLOT + 1) width=(SLOT - 2) y=(format!("{:.1}", HEIGHT - reach)) height=(format!("{:.1}", value / top * HEIGHT)) {}
                        }
                    }
                }
            }
            div.axis.meta.per-bar[axis.len() == bars.len()] { @for label in axis { span { (label) } } }
        }
    }
}

/// A span and a point within it, on a scale from 0 to 1. The figures must stand beside it in words.
pub(super) fn interval(low: Option<f64>, point: Option<f64>, high: Option<f64>) -> Markup {
    let Some((low, (point, high))) = low.zip(point.zip(high)) else { return html! {} };
    let at = |share: f64| format!("{:.1}", share * 100.0);
    html! {
        svg.interval viewBox="0 0 101 6" preserveAspectRatio="none" aria-hidden="true" {
            rect.track width="101" height="6" {}
            rect.span x=(at(low)) width=(at(high - low)) height="6" {}
            rect.point x=(at(point)) width="1" height="6" {}
        }
    }
}
