//! Sends a plain-text mail over SMTP.

use leasehold_base::fault::Fault;
use leasehold_definitions::channel::Mail;
use lettre::{
    AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    message::{Mailbox, header::ContentType},
};

use crate::secrets::Secrets;

pub struct MailMessage<'a> {
    /// The same at every try, so that a mail program can drop repeats.
    pub message_id: &'a str,
    pub in_reply_to: Option<&'a str>,
    pub subject: &'a str,
    pub text: String,
}

pub async fn send(mail: &Mail, letter: MailMessage<'_>, secrets: &mut Secrets) -> Result<(), Fault> {
    let invalid = |error: &dyn std::error::Error| Fault::permanent("invalid_mail", error.to_string());
    let mailbox = |address: &String| address.parse::<Mailbox>().map_err(|error| invalid(&error));
    let mut message = Message::builder().from(mailbox(&mail.from)?).subject(letter.subject);
    for to in &mail.to {
        message = message.to(mailbox(to)?);
    }
    if let Some(first) = letter.in_reply_to {
        message = message.in_reply_to(first.into()).references(first.into());
    }
    let message = message.message_id(Some(letter.message_id.into())).header(ContentType::TEXT_PLAIN);
    let message = message.body(letter.text).map_err(|error| invalid(&error))?;

    let server = AsyncSmtpTransport::<Tokio1Executor>::from_url(&secrets.reveal(&mail.url).await?).map_err(|_| {
        Fault::permanent("invalid_secret", "`mail.url` holds no URL such as smtps://user:password@host")
    })?;
    let sent = server.build::<Tokio1Executor>().send(message).await;
    sent.map(drop).map_err(|error| Fault::uncertain("refused", format!("the mail server: {error}")))
}
