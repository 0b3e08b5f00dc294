//! The keys, and AES-256-GCM under them.

use std::str::FromStr;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const SALT_BYTES: usize = 16;

#[derive(Clone)]
pub(crate) struct Key {
    bytes: [u8; 32],
    /// Not aws-lc's, which spends more on copying and wiping its state than on a short text.
    mac: Hmac<Sha256>,
}

impl Key {
    pub fn random() -> Self {
        Self::new(rand::random())
    }

    fn new(bytes: [u8; 32]) -> Self {
        Self { bytes, mac: Hmac::new_from_slice(&bytes).expect("any length will do") }
    }

    /// Each value has a key of its own, made from a salt and from where it is stored. So it opens nowhere else, and no
    /// number of values wears a key out, as random nonces would.
    fn for_one_value(&self, salt: &[u8], place: &str) -> (LessSafeKey, Nonce) {
        let key = self.mac.clone().chain_update("seal ").chain_update(salt).chain_update(place).finalize().into_bytes();
        let key = UnboundKey::new(&AES_256_GCM, &key).expect("32 bytes");
        (LessSafeKey::new(key), Nonce::assume_unique_for_key([0; 12]))
    }

    pub fn seal(&self, place: &str, plain: &[u8]) -> Vec<u8> {
        let salt: [u8; SALT_BYTES] = rand::random();
        let (key, nonce) = self.for_one_value(&salt, place);
        let mut sealed = Vec::with_capacity(plain.len() + AES_256_GCM.tag_len() + SALT_BYTES);
        sealed.extend_from_slice(plain);
        key.seal_in_place_append_tag(nonce, Aad::empty(), &mut sealed).expect("far below the cipher's limit");
        sealed.extend(salt);
        sealed
    }

    /// Nothing if it was sealed under another key or for another place, or has been changed.
    pub fn open(&self, place: &str, mut sealed: Vec<u8>) -> Option<Vec<u8>> {
        let salt = sealed.split_off(sealed.len().checked_sub(SALT_BYTES)?);
        let (key, nonce) = self.for_one_value(&salt, place);
        let length = key.open_in_place(nonce, Aad::empty(), &mut sealed).ok()?.len();
        sealed.truncate(length);
        Some(sealed)
    }

    pub fn digest(&self, text: &str) -> String {
        hex::encode(self.mac.clone().chain_update("digest ").chain_update(text).finalize().into_bytes())
    }

    pub fn fingerprint(&self) -> String {
        self.digest("fingerprint")[..16].into()
    }

    pub fn wrap(&self, number: i32, key: &Self) -> Vec<u8> {
        self.seal(&format!("data key {number}"), &key.bytes)
    }

    pub fn unwrap_key(&self, number: i32, wrapped: Vec<u8>) -> Option<Self> {
        Some(Self::new(self.open(&format!("data key {number}"), wrapped)?.try_into().ok()?))
    }
}

/// Those of `--encryption-key`, newest first. They only wrap the keys that are in the database.
#[derive(Clone, Default)]
pub struct EncryptionKeys(pub(crate) Vec<Key>);

#[derive(Debug, thiserror::Error)]
#[error("encryption key number {0} is not 32 bytes in base64, as `openssl rand -base64 32` prints")]
pub struct BadKey(usize);

impl FromStr for EncryptionKeys {
    type Err = BadKey;

    fn from_str(text: &str) -> Result<Self, BadKey> {
        let read = |(text, number): (&str, _)| {
            let bytes = BASE64_STANDARD.decode(text).ok().and_then(|bytes| bytes.try_into().ok());
            bytes.map(Key::new).ok_or(BadKey(number))
        };
        text.split(',')
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .zip(1..)
            .map(read)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_opens_only_unchanged_in_its_place_under_its_key() {
        let key = Key::random();
        let sealed = key.seal("here", b"secret");
        assert_eq!(key.open("here", sealed.clone()).unwrap(), b"secret");
        assert_ne!(key.seal("here", b"secret"), sealed);
        assert_eq!((key.open("there", sealed.clone()), Key::random().open("here", sealed.clone())), (None, None));
        for index in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[index] ^= 1;
            assert_eq!((key.open("here", changed), key.open("here", sealed[..index].into())), (None, None));
        }
    }

    #[test]
    fn keys_are_read_as_people_paste_them_and_never_quoted() {
        let key = BASE64_STANDARD.encode([7; 32]);
        assert_eq!(format!(" {key}, {key}\n").parse::<EncryptionKeys>().unwrap().0.len(), 2);
        let error = format!("{key},c2hvcnQ=").parse::<EncryptionKeys>().err().unwrap().to_string();
        assert!(error.contains("number 2") && !error.contains("c2hv"), "{error}");
    }
}
