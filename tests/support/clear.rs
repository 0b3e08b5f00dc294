//! Lets SQL read payloads though they are encrypted. It opens them by the stored format, with no code of the store's.

use std::collections::HashMap;

use aws_lc_rs::{aead, hmac};
use base64::prelude::*;
use sqlx::{AssertSqlSafe, PgConnection};

use super::{ENCRYPTION_KEY, Rig, first_column};

/// A table, its column of payloads, the column that names their task, and the rows that any check looks into.
const SEALED: [(&str, &str, &str, &str); 3] = [
    ("tasks", "progress", "id", "true"),
    ("calls", "body", "task_id", "true"),
    ("events", "data", "task_id", "type IN ('step.decided', 'review.closed', 'call.uncertain')"),
];

/// A connection on which temporary copies in the clear stand in for those tables.
pub struct InTheClear(PgConnection);

impl InTheClear {
    /// The first column of each row, as text.
    pub async fn sql(&mut self, statements: &str) -> Vec<String> {
        first_column(&mut self.0, statements).await
    }
}

fn open(key: &[u8], place: &str, sealed: &[u8]) -> Vec<u8> {
    let (text, salt) = sealed.split_last_chunk::<16>().unwrap();
    let own = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), &[b"seal ", &salt[..], place.as_bytes()].concat());
    let cipher = aead::LessSafeKey::new(aead::UnboundKey::new(&aead::AES_256_GCM, own.as_ref()).unwrap());
    cipher
        .open_in_place(aead::Nonce::assume_unique_for_key([0; 12]), aead::Aad::empty(), &mut text.to_vec())
        .unwrap()
        .into()
}

impl Rig {
    pub async fn in_the_clear(&self) -> InTheClear {
        let mut db = InTheClear(self.connect().await);
        let keys = self.env.iter().rfind(|(name, _)| *name == ENCRYPTION_KEY).map_or("", |(_, keys)| keys);
        let Some(newest) = keys.split(',').find(|key| !key.is_empty()) else { return db };
        let newest = BASE64_STANDARD.decode(newest).unwrap();
        let wrapped: Vec<(i32, Vec<u8>)> =
            sqlx::query_as("SELECT number, wrapped FROM data_keys").fetch_all(&mut db.0).await.unwrap();
        let data_keys: HashMap<_, _> = wrapped
            .iter()
            .map(|(number, key)| (number.to_string(), open(&newest, &format!("data key {number}"), key)))
            .collect();

        db.sql("BEGIN ISOLATION LEVEL REPEATABLE READ").await;
        for (table, column, task, rows) in SEALED {
            db.sql(&format!(
                "CREATE TEMP TABLE {table} (LIKE public.{table} INCLUDING INDEXES);
                 INSERT INTO pg_temp.{table} SELECT * FROM public.{table}"
            ))
            .await;
            let read =
                format!("SELECT ctid::text, {task}::text, {column} FROM {table} WHERE {rows} AND {column} LIKE '%~'");
            let sealed: Vec<(String, String, String)> =
                sqlx::query_as(AssertSqlSafe(read)).fetch_all(&mut db.0).await.unwrap();
            for some in sealed.chunks(5000) {
                let opened = some.iter().map(|(row, task, stored)| {
                    let parts: Vec<_> = stored.rsplitn(4, '~').collect();
                    let sealed = BASE64_STANDARD_NO_PAD.decode(parts[2]).unwrap();
                    let clear = open(&data_keys[parts[1]], &format!("{table}.{column} of {task}"), &sealed);
                    (row.clone(), String::from_utf8(clear).unwrap())
                });
                let (places, texts): (Vec<_>, Vec<_>) = opened.unzip();
                let write = format!(
                    "UPDATE pg_temp.{table} t SET {column} = clear FROM unnest($1::text[]::tid[], $2::text[]) _ (place, clear)
                     WHERE t.ctid = place"
                );
                sqlx::query(AssertSqlSafe(write)).bind(places).bind(texts).execute(&mut db.0).await.unwrap();
            }
            db.sql(&format!("ANALYZE pg_temp.{table}")).await;
        }
        db
    }
}
