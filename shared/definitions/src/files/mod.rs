//! Reads definition files, checks them, and works out what applying them would change.

mod check;
pub mod draft;
mod numbers;
mod outline;
pub mod source;
#[cfg(test)]
mod tests;
pub mod yaml;
