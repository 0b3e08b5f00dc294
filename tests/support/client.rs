//! A user of the HTTP API, who knows only its public shapes.

use reqwest::header::HeaderMap;

use super::{PATIENCE, Value, eventually, json, text};

#[derive(Clone)]
pub struct User {
    pub url: String,
    pub key: String,
    http: reqwest::Client,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Answer {
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    /// Gives the problem's detail.
    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> String {
        assert_eq!((self.status, &self.body["code"]), (status, &json!(code)), "{}", self.body);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        text(&self.body["detail"]).into()
    }
}

/// A decision on the review as it was fetched.
pub fn decision_on(review: &Value, decision: &str) -> Value {
    json!({"decision": decision, "expected_version": review["version"], "plan_hash": review["call"]["plan_hash"]})
}

impl User {
    pub fn new(url: String, key: String) -> Self {
        // Building a client reads the system's certificates, which is slow and of no use on loopback.
        Self {
            url,
            key,
            http: reqwest::Client::builder()
                .redirect(reqwest::redirect::Policy::none())
                .tls_certs_only([])
                .timeout(PATIENCE)
                .build()
                .unwrap(),
        }
    }

    /// The same user, at another API process.
    pub fn at(&self, url: String) -> Self {
        Self { url, ..self.clone() }
    }

    pub async fn open(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<reqwest::Body>,
    ) -> reqwest::Response {
        let request =
            self.http.request(method.parse().unwrap(), format!("{}{path}", self.url)).bearer_auth(&self.key).body(body);
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).send().await.unwrap()
    }

    pub async fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<reqwest::Body>,
    ) -> Answer {
        let response = self.open(method, path, headers, body).await;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Answer { status, headers, body: response.json().await.unwrap_or_default() }
    }

    pub async fn try_get(&self, path: &str) -> Answer {
        self.send("GET", path, &[], "").await
    }

    pub async fn get(&self, path: &str) -> Value {
        self.try_get(path).await.expect(200)
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, &[], body.to_string()).await
    }

    /// Gives what a payload names the file by.
    pub async fn upload(&self, name: &str, media_type: &str, bytes: impl Into<reqwest::Body>) -> Value {
        let path = format!("/v1/files?name={name}");
        json!({"$file": self.send("POST", &path, &[("content-type", media_type)], bytes).await.expect(201)["id"]})
    }

    /// Nothing if there is no such file for this user.
    pub async fn download(&self, file: &Value) -> Option<Vec<u8>> {
        let response = self.open("GET", &format!("/v1/files/{}", text(&file["$file"])), &[], "").await;
        assert!([200, 404].contains(&response.status().as_u16()), "{}", response.status());
        Some(response.error_for_status().ok()?.bytes().await.unwrap().into())
    }

    /// Gives the task's id.
    pub async fn submit_with(&self, body: Value) -> String {
        text(&self.post("/v1/tasks", body).await.expect(202)["id"]).into()
    }

    pub async fn submit(&self, agent: &str, input: Value) -> String {
        self.submit_with(json!({"agent": agent, "input": input})).await
    }

    /// A task of the agent `script`, whose planner takes these actions and then finishes with all that it observed.
    pub async fn script(&self, actions: impl IntoIterator<Item = Value>) -> String {
        self.submit("script", json!({"script": actions.into_iter().collect::<Value>()})).await
    }

    pub async fn submit_many(&self, count: usize, task: Value) -> Vec<String> {
        let batch = self.post("/v1/tasks/batch", json!({"tasks": vec![task; count]})).await.expect(202);
        batch["items"].as_array().unwrap().iter().map(|task| text(&task["id"]).into()).collect()
    }

    pub async fn task(&self, id: &str) -> Value {
        self.get(&format!("/v1/tasks/{id}")).await
    }

    /// Waits for the task to have this status. It is an error for it to end otherwise.
    pub async fn until(&self, id: &str, status: &str) -> Value {
        let task = eventually!(
            Some(self.task(id).await).filter(|task| task["status"] == status || !task["finished_at"].is_null())
        );
        assert_eq!(task["status"], status, "{task:#}");
        task
    }

    pub async fn output(&self, id: &str) -> Value {
        self.until(id, "succeeded").await["output"].take()
    }

    /// Runs a task that makes this one call, and gives what its planner observed.
    pub async fn observe(&self, tool: &str, arguments: Value) -> Value {
        self.output(&self.script([super::call(tool, arguments)]).await).await[0].take()
    }

    pub async fn waiting_for(&self, id: &str, code: &str) -> Value {
        eventually!(
            Some(self.task(id).await).filter(|task| task["status"] == "waiting" && task["reason"]["code"] == code)
        )
    }

    pub async fn act(&self, id: &str, action: &str) -> Answer {
        self.send("POST", &format!("/v1/tasks/{id}/{action}"), &[], "").await
    }

    pub async fn calls(&self, id: &str) -> Value {
        self.get(&format!("/v1/tasks/{id}/calls?limit=1000")).await["items"].take()
    }

    pub async fn events(&self, id: &str) -> Vec<Value> {
        self.get(&format!("/v1/tasks/{id}/events?limit=1000")).await["items"].as_array().unwrap().clone()
    }

    pub async fn count_events(&self, id: &str, kind: &str) -> usize {
        self.events(id).await.iter().filter(|event| event["type"] == kind).count()
    }

    /// Waits for the task's oldest open review of this kind.
    pub async fn review(&self, task: &str, kind: &str) -> Value {
        let path = format!("/v1/reviews?status=open&task_id={task}&kind={kind}");
        eventually!(self.get(&path).await["items"].get(0).cloned())
    }

    /// `more` adds fields, or replaces them.
    pub async fn decide(&self, review: &Value, decision: &str, more: Value) -> Answer {
        let mut body = decision_on(review, decision);
        more.as_object().into_iter().flatten().for_each(|(name, value)| body[name] = value.clone());
        self.post(&format!("/v1/reviews/{}/decision", text(&review["id"])), body).await
    }

    /// Waits for the review and decides it. Gives the review as it was while open.
    pub async fn settle(&self, task: &str, kind: &str, decision: &str, more: Value) -> Value {
        let review = self.review(task, kind).await;
        self.decide(&review, decision, more).await.expect(200);
        review
    }

    pub async fn approve(&self, task: &str) -> Value {
        self.settle(task, "approval", "approve", json!({})).await
    }
}
