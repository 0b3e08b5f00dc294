//! What a provider's error means. Few have a code for what matters here, so most of it is read from their words.

use std::{sync::LazyLock, time::Duration};

use leasehold_base::{fault::Fault, json, time::Span};
use leasehold_outbound::http;
use regex::Regex;
use serde_json::Value;

use crate::wire::Stop;

/// These come with a 429, but waiting does not mend them.
const OUT_OF_MONEY: &[&str] =
    &["insufficient_quota", "credit_balance_exhausted", "usage_limit_exceeded", "spend_limit"];
/// Alibaba says `insufficient_quota` of a limit on tokens per minute too.
const PER_MINUTE: &[&str] =
    &["token-limit", "allocated quota exceeded, please increase", "throttling.", "per minute", "per-minute"];
const BLOCKED: &[&str] = &[
    "content_filter",
    "content_policy_violation",
    "responsibleaipolicyviolation",
    "misalignment_policy_violation",
    "data_inspection_failed",
];
/// The provider could not read what its own model wrote.
const SLIPS: &[&str] = &[
    "tool_use_failed",
    "output_parse_failed",
    "json_validate_failed",
    "error parsing tool call",
    "failed to parse tool call",
];

static TOO_LONG: LazyLock<Regex> = LazyLock::new(|| {
    let phrasings = [
        "context[ _](length|size|window|limit)",
        "(prompt|input|messages?|request|conversation)( is| was| are)? too (long|large)",
        "too many (input |prompt )?tokens",
        "max(imum)? (prompt|input|model|sequence) len",
        "(exceed[a-z]*|longer than|over) [^.]*(token limit|number of tokens|max(imum)? (length|tokens))",
        "(input|prompt) (tokens?|length|text length|token count)[^.]* (exceed|should be|must be)",
        "tokens \\+ `?max_new_tokens",
        "reduce the (length|size) of",
        "current length is",
        "payload size exceeds",
    ];
    Regex::new(&phrasings.join("|")).expect("a valid pattern")
});

pub enum Refused {
    TooLong,
    /// Signed reasoning no longer matches what comes before it.
    StaleReasoning(Fault),
    /// Encrypted reasoning was asked of a model that has none.
    NoReasoning(Fault),
    /// The provider wants this with every earlier reply, and another model's replies have none.
    Lacks(Proof, Fault),
    /// The error stands for a reply that ended like this.
    Stopped(Stop),
    Fault(Fault),
}

/// What a Chat Completions server may ask for, to see that a reply was reasoned.
#[derive(Clone, Copy)]
pub enum Proof {
    ReasoningContent,
    ThoughtSignature,
}

impl From<Fault> for Refused {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// Whether a request that held images or PDFs might have been taken without them. llama.cpp says so with a 500.
pub fn may_be_about_media(fault: &Fault) -> bool {
    ["provider_refused", "context_full"].contains(&&*fault.failure.code)
        || fault.failure.message.contains("image input")
}

pub fn unfinished(reason: Option<&str>) -> Fault {
    let why = reason.map(|reason| format!(", with the reason `{}`", json::cut(reason, 100))).unwrap_or_default();
    Fault::uncertain("incomplete_reply", format!("the model's reply ended before it was whole{why}"))
}

/// The error that a body reports, if it does.
pub fn inside(body: &Value) -> Option<&Value> {
    let places = [&body["error"], &body["response"]["error"], &body[0]["error"], &body["choices"][0]["error"]];
    places.into_iter().find(|error| !error.is_null())
}

pub fn classify(status: u16, body: &Value, retry_after: Option<Span>) -> Refused {
    let mut error = inside(body).unwrap_or(body).clone();
    // The model's own words must not pass for the provider's.
    error.as_object_mut().map(|fields| fields.shift_remove("failed_generation"));
    let whole = json::text(&error).to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| whole.contains(word));
    let said = said(&error);
    // An error inside a stream, or inside a 200, may name the status that it would have had.
    let named = error["code"].as_u64().filter(|code| status < 300 && (400..600).contains(code));
    let status = named.map_or(status, |code| code as u16);
    let (message, retry_after) = (format!("HTTP {status} {said}"), retry_after.or_else(|| named_wait(&whole)));
    let refused = || Fault::permanent("provider_refused", &message);
    match status {
        _ if mentions(OUT_OF_MONEY) && !(status == 429 && mentions(PER_MINUTE)) => {
            Fault::permanent("provider_quota", message).into()
        }
        429 => http::passing_fault(status, &said, retry_after).unwrap_or_else(refused).into(),
        _ if mentions(SLIPS) => Refused::Stopped(Stop::Slip(said)),
        200..=499 if mentions(BLOCKED) => Refused::Stopped(Stop::Refused(said)),
        413 => Refused::TooLong,
        200 | 400 | 422 | 500 if TOO_LONG.is_match(&whole) && !mentions(&["rate_limit", "rate limit"]) => {
            Refused::TooLong
        }
        400 if mentions(&["encrypted content is not supported"]) => Refused::NoReasoning(refused()),
        400 if mentions(&["reasoning_content"]) => Refused::Lacks(Proof::ReasoningContent, refused()),
        400 if mentions(&["thought_signature"]) => Refused::Lacks(Proof::ThoughtSignature, refused()),
        400 if mentions(&["signature", "thinking"]) => Refused::StaleReasoning(refused()),
        200..=299 | 409 => Fault::uncertain("provider_error", said).retry_after(retry_after).into(),
        401 | 403 => Fault::permanent("provider_auth", message).with_status(status).into(),
        _ => http::passing_fault(status, &said, retry_after).unwrap_or_else(refused).into(),
    }
}

/// A router's own message says only that the provider behind it failed, and `metadata.raw` says why.
fn said(error: &Value) -> String {
    let own = json::text(error.get("message").unwrap_or(error));
    let raw = error["metadata"].get("raw").map(|raw| format!(": {}", json::text(raw))).unwrap_or_default();
    json::cut(&format!("{own}{raw}"), 500).into_owned()
}

/// Google's `retryDelay`, or a sentence such as "try again in 1m3.5s" or "retry after 12 seconds".
fn named_wait(error: &str) -> Option<Span> {
    static WAIT: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r#"(?:retry_?delay|retry[_ -]after(?:_seconds)?|(?:try again|retry) (?:in|after))[\\":\s]+"#;
        Regex::new(&format!(r"{lead}((?:[\d.]*\d ?(?:ms|milliseconds?|minutes?|hours?|seconds?|[hms])?)+)"))
            .expect("a valid pattern")
    });
    let wait = |written: &str| match written.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok().map(Span::from),
        Err(_) => written.replace("millisecond", "msec").replace("msecs", "ms").parse().ok(),
    };
    WAIT.captures_iter(error).filter_map(|found| wait(&found[1])).max()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fault(status: u16, error: Value) -> Fault {
        let Refused::Fault(fault) = classify(status, &json!({"error": error}), None) else { panic!("not a fault") };
        fault
    }

    #[test]
    fn a_full_context_is_recognised_in_many_words_and_nothing_else_is() {
        let is_too_long = |status, message| {
            matches!(classify(status, &json!({"error": {"message": message}}), None), Refused::TooLong)
        };
        for message in [
            "prompt is too long: 210000 tokens > 200000 maximum",
            "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
            "Input is too long for requested model.",
            "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
            "Please reduce the length of the messages or completion. Current length is 9000 while limit is 8192",
            "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096",
            "Invalid request: Your request exceeded model token limit: 262144",
            "Range of input length should be [1, 30720]",
            "Input tokens exceed the configured limit of 272000 tokens.",
            "too many tokens: total number of tokens in the prompt cannot exceed 4081",
            "The decoder prompt (length 5000) is longer than the maximum model length of 4096.",
            "the request exceeds the available context size",
            "Prompt exceeds max length",
        ] {
            assert!(is_too_long(400, message), "{message}");
        }
        assert!(!is_too_long(429, "Too many tokens, please wait before trying again."));
        assert!(
            !is_too_long(400, "Invalid 'user': string too long.") && !is_too_long(400, "max_tokens must be at least 1")
        );
    }

    #[test]
    fn a_wait_that_the_body_names_is_honoured() {
        let raw = json!({"error": {"details": [{"retryDelay": "7s"}]}}).to_string();
        for (error, millis) in [
            (json!({"details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "13s"}]}), 13_000),
            (json!({"message": "Provider returned error", "metadata": {"raw": raw}}), 7_000),
            (json!({"message": "Please try again in 1m3.5s. Need more?"}), 63_500),
            (json!({"message": "Please try again in 250ms."}), 250),
            (json!({"message": "Please retry after 12 seconds."}), 12_000),
            (json!({"retry_after": 2.5}), 2_500),
        ] {
            assert_eq!(fault(429, error.clone()).retry_after, Some(Span::millis(millis)), "{error}");
        }
    }

    #[test]
    fn a_limit_per_minute_is_waited_out_although_it_is_called_a_quota() {
        let quota = |message| fault(429, json!({"code": "insufficient_quota", "message": message})).failure.code;
        assert_eq!(
            quota("You exceeded your current quota, please check your plan and billing details."),
            "provider_quota"
        );
        assert_eq!(quota("You exceeded your current quota. For details, see: error-code#token-limit"), "rate_limited");
        assert_eq!(quota("Allocated quota exceeded, please increase your quota limit."), "rate_limited");
    }

    #[test]
    fn an_error_that_stands_for_a_refusal_or_a_slip_needs_no_person() {
        let stop = |status, code| {
            let error = json!({"error": {"code": code, "message": "no", "failed_generation": "my context window"}});
            if let Refused::Stopped(stop) = classify(status, &error, None) { Some(stop) } else { None }
        };
        assert_eq!(stop(400, "content_filter"), Some(Stop::Refused("no".into())));
        assert_eq!([200, 403].map(|status| stop(status, "misalignment_policy_violation").is_some()), [true; 2]);
        assert_eq!(stop(400, "tool_use_failed"), Some(Stop::Slip("no".into())));
        assert_eq!(stop(400, "other"), None);
    }

    #[test]
    fn a_router_shows_the_error_of_the_provider_behind_it() {
        let fault =
            fault(200, json!({"code": 400, "message": "Provider returned error", "metadata": {"raw": "bad role"}}));
        assert_eq!(
            (&*fault.failure.message, fault.failure.retryable),
            ("HTTP 400 Provider returned error: bad role", false)
        );
    }
}
