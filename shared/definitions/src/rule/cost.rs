//! CEL has no fuel, so a rule's work on its actual input is estimated first. The estimate takes each item of a list to
//! be of the average size, which is right for the sum over a loop. It stops accidents and hostile input; whoever writes
//! definitions is trusted.

use cel::{
    IdedExpr,
    common::ast::{Expr, LiteralValue, operators::*},
};
use serde_json::Value;

use super::{
    scope::{self, Scope},
    syntax::{parts, plain_path},
};

/// In bytes read or made. It comes to about a second, and bounds the memory too.
const MAX_WORK: f64 = 128e6;
/// A result is kept until its step ends, and takes many times its bytes as a parsed value.
const RESULT_WEIGHT: f64 = 16.0;
/// What evaluating one node counts for, and so the size of a number or a flag.
const NODE: f64 = 8.0;

#[derive(Clone, Copy, Default)]
struct Shape {
    bytes: f64,
    /// Of the longest list or map, at any depth.
    items: f64,
}

impl Shape {
    const SCALAR: Self = Self { bytes: NODE, items: 0.0 };

    fn of(value: &Value) -> Self {
        match value {
            Value::String(text) => Self { bytes: text.len() as f64, items: 0.0 },
            Value::Array(items) => Self::holding(items.iter().map(Self::of)),
            Value::Object(fields) => Self::holding(fields.values().map(Self::of)),
            _ => Self::SCALAR,
        }
    }

    fn holding(members: impl ExactSizeIterator<Item = Self>) -> Self {
        let empty = Self { bytes: NODE * members.len() as f64, items: members.len() as f64 };
        members.fold(empty, |all, one| Self { bytes: all.bytes + one.bytes, items: all.items.max(one.items) })
    }

    fn member(self) -> Self {
        let bytes = self.bytes / self.items.max(1.0);
        Self { bytes, items: self.items.min(bytes / NODE) }
    }
}

struct Estimate<'a> {
    scope: &'a Scope<'a>,
    bound: Vec<(&'a str, Shape)>,
    work: f64,
}

/// What one evaluation takes of its step's budget.
pub(super) struct Cost {
    /// Looking through the variables and converting them, which is spent even on a rule that is then refused.
    pub of_inputs: u64,
    pub of_rule: Result<u64, String>,
}

pub(super) fn estimate<'a>(rule: &IdedExpr, scope: &Scope, inputs: impl Iterator<Item = &'a Value>) -> Cost {
    let mut estimate = Estimate { scope, bound: Vec::new(), work: 0.0 };
    let work = estimate.visit(rule, 1.0).bytes + estimate.work;
    let of_rule = match work <= MAX_WORK {
        true => Ok(work as u64),
        false => Err(format!("too costly: on this input it could handle more than {} MB", MAX_WORK / 1e6)),
    };
    Cost { of_inputs: inputs.map(|input| Shape::of(input).bytes as u64).sum(), of_rule }
}

pub(super) fn of_result(value: &Value) -> u64 {
    (Shape::of(value).bytes * RESULT_WEIGHT) as u64
}

impl<'a> Estimate<'a> {
    /// `times` is how often the loops around the node run it.
    fn visit(&mut self, node: &'a IdedExpr, times: f64) -> Shape {
        self.work += times * NODE;
        if let Some(path) = plain_path(node) {
            return self.read(&path);
        }
        if let Expr::Comprehension(repeat) = &node.expr {
            let (range, outer) = (self.visit(&repeat.iter_range, times), self.bound.len());
            self.bound.push((&repeat.accu_var, Shape::default()));
            self.bound
                .extend([&repeat.iter_var].into_iter().chain(&repeat.iter_var2).map(|name| (&**name, range.member())));
            let each = self.visit(&repeat.loop_step, times * range.items);
            self.bound.truncate(outer);
            return Shape { bytes: each.bytes * range.items, items: each.items.max(range.items) };
        }
        let shapes: Vec<_> = parts(node).into_iter().map(|part| self.visit(part, times)).collect();
        match &node.expr {
            Expr::Literal(LiteralValue::String(text)) => Shape { bytes: text.len() as f64, items: 0.0 },
            Expr::Literal(LiteralValue::Bytes(bytes)) => Shape { bytes: bytes.len() as f64, items: 0.0 },
            Expr::Select(select) if !select.test => shapes[0],
            Expr::List(_) | Expr::Map(_) => Shape::holding(shapes.into_iter()),
            Expr::Call(call) => self.call(&call.func_name, &shapes, times),
            _ => Shape::SCALAR,
        }
    }

    fn read(&self, path: &[String]) -> Shape {
        let bound = self.bound.iter().rfind(|(name, _)| *name == path[0]).map(|(_, shape)| *shape);
        let root = scope::look_up(self.scope, &path[0]);
        let value = || path[1..].iter().fold(root, |value, field| value?.get(field));
        bound.or_else(|| value().map(Shape::of)).unwrap_or(Shape::SCALAR)
    }

    /// A method's target is the first of the arguments.
    fn call(&mut self, name: &str, arguments: &[Shape], times: f64) -> Shape {
        let sum = |of: fn(&Shape) -> f64| arguments.iter().map(of).sum::<f64>();
        let all = Shape { bytes: sum(|shape| shape.bytes), items: sum(|shape| shape.items) };
        let made = match (name, arguments) {
            (INDEX | OPT_INDEX, [container, _]) => return container.member(),
            (CONDITIONAL, _) => return all,
            ("size" | LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT, _) => return Shape::SCALAR,
            (EQUALS | NOT_EQUALS | IN | "contains" | "startsWith" | "endsWith" | "matches", _) => Shape::SCALAR,
            ("replace", [text, old, new, ..]) => {
                Shape { bytes: text.bytes * (1.0 + new.bytes / old.bytes.max(1.0)), ..all }
            }
            ("join", [list, between]) => Shape { bytes: list.bytes + list.items * between.bytes, items: 0.0 },
            ("split", [text, ..]) => Shape { bytes: text.bytes * (1.0 + NODE), items: text.bytes },
            _ => all,
        };
        self.work += times * all.bytes.max(made.bytes);
        made
    }
}
