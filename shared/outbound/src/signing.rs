//! Signatures in the Standard Webhooks format.

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use leasehold_base::{fault::Fault, time::Time};
use sha2::Sha256;

/// The three headers. `secret` is the key in base64, with or without `whsec_` before it.
pub fn sign(secret: &str, id: &str, now: Time, body: &[u8]) -> Result<[(String, String); 3], Fault> {
    let key = BASE64_STANDARD.decode(secret.strip_prefix("whsec_").unwrap_or(secret));
    let mut mac = key.ok().and_then(|key| Hmac::<Sha256>::new_from_slice(&key).ok()).ok_or_else(|| {
        Fault::permanent("invalid_secret", "a signing secret is `whsec_` followed by its key in base64")
    })?;
    let timestamp = now.timestamp().to_string();
    mac.update(format!("{id}.{timestamp}.").as_bytes());
    mac.update(body);
    let signature = format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()));
    let headers = [("webhook-id", id.into()), ("webhook-timestamp", timestamp), ("webhook-signature", signature)];
    Ok(headers.map(|(name, value)| (name.into(), value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected value is from Python's `hmac` module.
    #[test]
    fn signs_id_timestamp_and_body_with_the_decoded_key() {
        let now = "2027-01-01T00:00:00Z".parse().unwrap();
        let [_, (_, timestamp), (_, signature)] =
            sign("whsec_bGVhc2Vob2xkLXRlc3Qta2V5LTI0Ynl0", "m1", now, b"{}").unwrap();
        assert_eq!(
            (timestamp.as_str(), signature.as_str()),
            ("1798761600", "v1,776YukhQusxoXBQWHYi6QjBDSqps4QnLUARVJaiiHA0=")
        );
    }
}
