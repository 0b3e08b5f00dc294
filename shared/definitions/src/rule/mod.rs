//! Rules: CEL expressions over JSON values.

mod convert;
mod cost;
pub mod scope;
mod syntax;

use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock},
};

use cel::{Env, IdedExpr, Program, common::ast::Expr};
use leasehold_base::{effort, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::{
    convert::{fields_to_cel, from_cel, to_cel},
    scope::Scope,
    syntax::{parts, plain_path},
};

const MAX_SOURCE_BYTES: usize = 4096;
/// Identifiers that CEL itself defines.
const BUILT_IN: &[&str] = &[
    "base64",
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "optional",
    "string",
    "strings",
    "type",
    "uint",
];

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    env.add_extension(cel::extensions::strings).expect("the standard library leaves room for it");
    env.into()
});

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value", into = "String")]
#[schemars(with = "serde_json::Value")]
pub struct Rule(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    source: String,
    program: Program,
    survey: Survey,
    /// Set when the rule is only `a.b.c`, which is then read from the JSON itself and so keeps every digit.
    path: Option<Vec<String>>,
}

/// What a rule reads and calls.
#[derive(Debug, Default)]
struct Survey {
    /// Each free variable, with the field that is selected from it, if one is.
    reads: BTreeSet<(String, Option<String>)>,
    /// Each function that is called, and whether as a method.
    functions: BTreeSet<(String, bool)>,
}

impl Rule {
    pub fn compile(source: &str) -> Result<Self, String> {
        let source = source.trim();
        if source.len() > MAX_SOURCE_BYTES {
            return Err(format!("a rule may be {MAX_SOURCE_BYTES} bytes long"));
        }
        let program = ENV.compile(source).map_err(|errors| {
            let cause = errors.errors.first().map_or("", |error| &error.msg);
            format!("`{source}` is not a valid rule: {}", json::cut(cause, 160))
        })?;
        let mut survey = Survey::default();
        survey.visit(program.expression(), &mut Vec::new());
        let path = plain_path(program.expression());
        Ok(Self(Arc::new(Compiled { source: source.into(), program, survey, path })))
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The variables read, each with the field selected from it.
    pub fn reads(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.0.survey.reads.iter().map(|(variable, field)| (variable.as_str(), field.as_deref()))
    }

    /// CEL has no way to ask whether a function exists, other than to call it.
    pub(crate) fn unknown_functions(&self) -> impl Iterator<Item = &str> {
        let is_unknown = |(name, is_method): &&(String, bool)| {
            let probe = ENV.compile(&format!("{}{name}()", if *is_method { "''." } else { "" }));
            let outcome = probe.map(|probe| probe.execute(&cel::Context::with_env(ENV.clone())));
            matches!(outcome, Ok(Err(cel::ExecutionError::UndeclaredReference(_))))
        };
        self.0.survey.functions.iter().filter(is_unknown).map(|(name, _)| name.as_str())
    }

    /// The fields that it selects from this variable.
    pub fn fields_of<'a>(&'a self, variable: &'a str) -> impl Iterator<Item = &'a str> {
        self.reads().filter_map(move |(name, field)| field.filter(|_| name == variable))
    }

    pub fn uses(&self, variable: &str) -> bool {
        self.reads().any(|(name, _)| name == variable)
    }

    pub fn evaluate(&self, scope: &Scope) -> Result<Value, String> {
        let named = |cause| format!("`{}`: {cause}", self.source());
        effort::check(0).map_err(named)?;
        match self.follow_path(scope) {
            Some(value) => effort::spend(cost::of_result(value), || value.clone()),
            None => self.execute(scope),
        }
        .map_err(named)
    }

    /// Fails at once if the step could not afford so many evaluations, each of which reads at least `scope`.
    pub fn check_repeated(&self, scope: &Scope, times: usize) -> Result<(), String> {
        let once = self.follow_path(scope).map_or_else(|| self.cost(scope).of_inputs, cost::of_result);
        effort::check(once.saturating_mul(times as u64))
            .map_err(|cause| format!("`{}`, for each of {times} items: {cause}", self.source()))
    }

    fn follow_path<'a>(&self, scope: &Scope<'a>) -> Option<&'a Value> {
        let (root, fields) = self.0.path.as_deref()?.split_first()?;
        fields.iter().fold(scope::look_up(scope, root), |value, field| value?.get(field))
    }

    fn cost(&self, scope: &Scope) -> cost::Cost {
        let inputs = self.reads().filter_map(|(name, field)| {
            let variable = scope::look_up(scope, name)?;
            field.map_or(Some(variable), |field| variable.get(field))
        });
        cost::estimate(self.0.program.expression(), scope, inputs)
    }

    pub fn holds(&self, scope: &Scope) -> Result<bool, String> {
        self.evaluate(scope)?.as_bool().ok_or_else(|| format!("`{}` is neither true nor false", self.source()))
    }

    fn execute(&self, scope: &Scope) -> Result<Value, String> {
        let cost = self.cost(scope);
        let total = cost.of_inputs + cost.of_rule.as_ref().unwrap_or(&0);
        let value = effort::spend(total, || cost.of_rule.and_then(|_| self.run(scope)))??;
        effort::spend(cost::of_result(&value), || value)
    }

    fn run(&self, scope: &Scope) -> Result<Value, String> {
        let mut context = cel::Context::with_env(ENV.clone());
        for (name, variable) in scope.iter().filter(|(name, _)| self.uses(name)) {
            let value = variable.get();
            let is_read = |key: &str| self.reads().any(|read| read == (name, None) || read == (name, Some(key)));
            context.add_variable_from_value(
                *name,
                value.as_object().map_or_else(|| to_cel(value), |fields| fields_to_cel(fields, is_read)),
            );
        }
        let value = from_cel(&self.0.program.execute(&context).map_err(|error| error.to_string())?)?;
        json::admit(&value).map(|()| value)
    }
}

impl TryFrom<Value> for Rule {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let text = json::text(&value);
        let text = text.trim();
        Self::compile(text.strip_prefix("${{").and_then(|inner| inner.strip_suffix("}}")).unwrap_or(text))
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.source().into()
    }
}

impl Survey {
    fn visit<'a>(&mut self, node: &'a IdedExpr, bound: &mut Vec<&'a str>) {
        let is_free = |name: &str| !bound.contains(&name) && !BUILT_IN.contains(&name);
        match &node.expr {
            Expr::Ident(name) if is_free(name) => return self.reads.extend([(name.clone(), None)]),
            Expr::Select(select) => match &select.operand.expr {
                Expr::Ident(name) if is_free(name) => {
                    return self.reads.extend([(name.clone(), Some(select.field.clone()))]);
                }
                _ => {}
            },
            Expr::Call(call) => {
                let is_qualified = matches!(call.target.as_deref(), Some(IdedExpr { expr: Expr::Ident(name), .. }) if BUILT_IN.contains(&&**name));
                if call.func_name.starts_with(char::is_alphabetic) && !is_qualified {
                    self.functions.insert((call.func_name.clone(), call.target.is_some()));
                }
            }
            Expr::Comprehension(repeat) => {
                self.visit(&repeat.iter_range, bound);
                let outer = bound.len();
                bound.extend([&*repeat.iter_var, &repeat.accu_var].into_iter().chain(repeat.iter_var2.as_deref()));
                for part in [&repeat.accu_init, &repeat.loop_cond, &repeat.loop_step, &repeat.result] {
                    self.visit(part, bound);
                }
                bound.truncate(outer);
            }
            _ => {}
        }
        parts(node).into_iter().for_each(|part| self.visit(part, bound));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn evaluate(source: &str, args: Value) -> Result<Value, String> {
        Rule::compile(source)?.evaluate(&[("args", (&args).into())])
    }

    #[test]
    fn json_integers_take_part_in_arithmetic() {
        assert_eq!(evaluate("args.n + 1", json!({"n": 2})), Ok(json!(3)));
        assert_eq!(evaluate("{'a': args.n <= 2.5}", json!({"n": 2})), Ok(json!({"a": true})));
        assert!(evaluate("args.missing", json!({})).is_err());
        let whole = "has(args.a) && !has(args.c) && args.size() == 2 && args['b'] == 2";
        assert_eq!(evaluate(whole, json!({"a": 1, "b": 2})), Ok(json!(true)));
    }

    #[test]
    fn a_large_number_keeps_its_digits_or_is_refused() {
        let args = json::parse(br#"{"n": 123456789012345678901234567890}"#).unwrap();
        assert_eq!(evaluate("args.n", args.clone()).unwrap().to_string(), "123456789012345678901234567890");
        assert!(evaluate("[args.n]", args).is_err());
    }

    #[test]
    fn loops_that_could_run_for_long_are_refused() {
        let rule = "args.all(a, args.all(b, args.all(c, true)))";
        assert_eq!(evaluate(rule, json!(vec![0; 5])), Ok(json!(true)));
        assert!(evaluate(rule, json!(vec![0; 1000])).unwrap_err().contains("too costly"));
    }

    #[test]
    fn rules_that_could_fill_the_memory_are_refused_and_ordinary_ones_on_large_input_are_not() {
        let rows: Value = (0..2000).map(|n| json!({"id": n, "tags": ["a", "b"]})).collect();
        let args = json!({"rows": rows, "text": "a ".repeat(100_000), "limit": 5});
        for rule in [
            &format!("['ab']{}", ".map(a, a + a)".repeat(40)),
            "args.text.replace('a', args.text)",
            "args.rows.map(row, args.text)",
            "args.rows.map(row, 'a').join(args.text)",
            "args.text.split(' ').all(word, args.text.contains(word))",
        ] {
            assert!(evaluate(rule, args.clone()).unwrap_err().contains("too costly"), "{rule}");
        }
        for rule in [
            "args.rows.filter(row, row.id < args.limit && row.tags.exists(tag, tag == 'b')).size() == 5",
            "args.rows.all(row, args.rows[row.id].id < size(args.rows))",
            "args.text.replace(' ', ', ').split(',').size() > 2",
        ] {
            assert_eq!(evaluate(rule, args.clone()), Ok(json!(true)), "{rule}");
        }
    }

    #[test]
    fn loop_variables_are_not_reads() {
        let rule = Rule::compile("calls.exists(c, c.tool == steps.first.name)").unwrap();
        assert_eq!(rule.reads().collect::<Vec<_>>(), [("calls", None), ("steps", Some("first"))]);
    }
}
