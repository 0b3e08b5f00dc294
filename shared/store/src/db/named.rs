//! Statements that write many rows at once. Each column is one array, which the SQL names as `@table.column`.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use sqlx::{
    Arguments, Encode, Postgres, Type,
    postgres::{PgArguments, PgHasArrayType},
};

use super::pool::Session;
use crate::db::error::Result;

/// One column of some rows, for a statement that takes each as an array.
pub(crate) fn each<'a, R, T>(rows: &'a [R], column: impl Fn(&'a R) -> T) -> Vec<T> {
    rows.iter().map(column).collect()
}

/// A row of one table. Declare one with [`row!`].
pub(crate) trait Row {
    fn bind(rows: &[&Self], table: &'static str, parameters: &mut Parameters);
}

/// Declares a struct each of whose fields is bound under its own name.
macro_rules! row {
    ($(#[$meta:meta])* struct $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty),* $(,)? }) => {
        $(#[$meta])*
        pub(super) struct $name { $($(#[$doc])* pub $field: $type),* }

        impl Row for $name {
            fn bind(rows: &[&Self], table: &'static str, parameters: &mut Parameters) {
                $(parameters.column(table, stringify!($field), rows.iter().map(|row| &row.$field).collect());)*
            }
        }
    };
}
pub(crate) use row;

#[derive(Default)]
pub(crate) struct Parameters {
    names: Vec<(&'static str, &'static str)>,
    values: PgArguments,
    /// The tables that get no row.
    unused: Vec<&'static str>,
}

impl Parameters {
    /// One row for each task.
    pub fn one_each<'a, R: Row + 'a>(&mut self, table: &'static str, rows: impl Iterator<Item = &'a R>) {
        R::bind(&rows.collect::<Vec<_>>(), table, self);
    }

    /// Any number of rows for each task. The further column `task` has the number, from 1, of each row's task.
    pub fn many_each<'a, R: Row + 'a>(&mut self, table: &'static str, groups: impl Iterator<Item = &'a [R]>) {
        let numbered = groups.zip(1..).flat_map(|(rows, task)| rows.iter().map(move |row| (task, row)));
        let (tasks, rows): (Vec<i32>, Vec<_>) = numbered.unzip();
        if rows.is_empty() {
            return self.unused.push(table);
        }
        self.column(table, "task", tasks);
        R::bind(&rows, table, self);
    }

    pub fn column<'a, T>(&mut self, table: &'static str, name: &'static str, values: Vec<T>)
    where
        T: Encode<'a, Postgres> + Type<Postgres> + PgHasArrayType,
    {
        self.names.push((table, name));
        self.values.add(values).expect("a batch is far smaller than an array may be");
    }
}

/// It must always be given the same tables, in the same order. The paragraphs that name a table with no row are left
/// out, since Postgres spends more on setting up an insert than on a lone row.
pub(crate) struct Statement {
    text: &'static str,
    /// By the tables that they leave out.
    forms: Mutex<BTreeMap<Vec<&'static str>, &'static str>>,
}

impl Statement {
    pub const fn new(text: &'static str) -> Self {
        Self { text, forms: Mutex::new(BTreeMap::new()) }
    }

    fn form(&self, Parameters { names, unused, .. }: &Parameters) -> &'static str {
        let is_used = |paragraph: &&str| !unused.iter().any(|table| paragraph.contains(&format!("@{table}.")));
        let write = || &*number(&self.text.split_inclusive("\n\n").filter(is_used).collect::<String>(), names).leak();
        self.forms.lock().unwrap_or_else(PoisonError::into_inner).entry(unused.clone()).or_insert_with(write)
    }

    /// The statement returns the numbers of the tasks that it wrote. This says for each of `count` whether it is one.
    pub async fn run(&'static self, db: &mut Session<'_>, parameters: Parameters, count: usize) -> Result<Vec<bool>> {
        let text = self.form(&parameters);
        let query = sqlx::query_scalar_with::<_, Vec<i32>, _>(text, parameters.values);
        let mut written = vec![false; count];
        db.run(|c| query.fetch_one(c)).await?.into_iter().for_each(|task| written[task as usize - 1] = true);
        Ok(written)
    }
}

/// Puts `$1`, `$2` and so on in place of the names. Postgres refuses a name that is left over.
fn number(text: &str, names: &[(&str, &str)]) -> String {
    let mut numbered: Vec<_> = names.iter().map(|(table, column)| format!("@{table}.{column}")).zip(1..).collect();
    // The longest first, since one name may begin with another.
    numbered.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    numbered.iter().fold(text.into(), |text: String, (name, n)| text.replace(name, &format!("${n}")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_that_begins_with_another_keeps_its_own_number() {
        let names = [("task", "agent"), ("task", "agent_version")];
        assert_eq!(super::number("@task.agent_version[n], @task.agent[n], @task.x", &names), "$2[n], $1[n], @task.x");
    }
}
