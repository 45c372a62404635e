//! Tools, prompts and resources that are not in the tables: a user's own, or a mounted server's.

use std::collections::BTreeMap;
use std::sync::Arc;

use rmcp::model::{self, CallToolResult, GetPromptResult, JsonObject, PromptMessage, ReadResourceResult, ResourceContents, Role};
use rmcp::schemars::JsonSchema;
use rmcp::schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::caller::{BoxFuture, Caller};
use crate::catalogue::Source;
use crate::error::{During, Error, Result, refuse};
use crate::server::Server;
use crate::settings::Policy;
use crate::table::Class;
use crate::text::{fill, plain};

type Handler<In, Out> = Box<dyn Fn(In, Context) -> BoxFuture<'static, Result<Out>> + Send + Sync>;

fn handler<In, Out, F>(run: impl Fn(In, Context) -> F + Send + Sync + 'static) -> Handler<In, Out>
where
    F: Future<Output = Result<Out>> + Send + 'static,
{
    Box::new(move |input, context| Box::pin(run(input, context)))
}

/// What your tool, prompt or resource can reach: the server's APIs, behind the gate.
#[derive(Clone)]
pub struct Context {
    pub(crate) server: Server,
    pub(crate) caller: Caller,
}

impl Context {
    /// Calls one of the API's enabled tools and returns its JSON, or its text as a string.
    ///
    /// A write is confirmed, backed up and recorded like any other, and only a tool that is classed as a write
    /// may make one. A reply with an error status is an `Err`.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let catalogue = self.server.0.catalogue();
        let (Source::Api(at, table), Value::Object(arguments)) = (&self.server.0.enabled(&catalogue, tool)?.source, arguments) else {
            refuse!("`Context::call` takes one of an API's tools, and an object of arguments")
        };
        let reply = self.server.0.call_api(&self.caller, *at, table, arguments, None).await?;
        if reply.output.failed {
            refuse!("`{tool}` failed: {}", reply.complaint());
        }
        let bytes = reply.output.payload.into_bytes(256 << 20).await.during(format_args!("the reply of `{tool}`"))?;
        Ok(serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into()))
    }

    /// Tells the client how far the call has come, if it asked to be told.
    pub async fn progress(&self, done: u64, total: u64) {
        self.caller.client.progress(done, total).await;
    }

    /// The MCP request being served, for what else `rmcp` offers. A call from the shell has none.
    pub fn request(&self) -> Option<&rmcp::service::RequestContext<rmcp::RoleServer>> {
        self.caller.client.request()
    }
}

/// A tool of your own.
pub struct Tool {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) class: Class,
    pub(crate) schema: Value,
    pub(crate) run: Handler<JsonObject, CallToolResult>,
}

impl Tool {
    /// A tool with typed arguments. A result that is a string is shown as it is, and anything else as JSON.
    pub fn new<A, R, F>(name: &str, class: Class, description: &str, run: impl Fn(A, Context) -> F + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let settings = SchemaSettings::draft2020_12().with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
        let mut schema = settings.into_generator().into_root_schema_for::<A>().to_value();
        if schema.get("properties").is_some() && schema.get("additionalProperties").is_none() && schema.get("oneOf").is_none() {
            schema["additionalProperties"] = false.into();
        }
        simplify_options(&mut schema);
        Self::raw(name, class, description, schema, move |arguments, context| {
            let running = serde_json::from_value(arguments.into()).during("The arguments are wrong").map(|arguments| run(arguments, context));
            async move {
                let result = serde_json::to_value(running?.await?).during("the tool's result")?;
                Ok(CallToolResult::success(vec![model::ContentBlock::text(plain(&result))]))
            }
        })
    }

    /// A tool with a JSON Schema of your own, whose result may hold any content.
    pub fn raw<F>(name: &str, class: Class, description: &str, schema: Value, run: impl Fn(JsonObject, Context) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<CallToolResult>> + Send + 'static,
    {
        Self { name: name.to_owned(), description: description.to_owned(), class, schema, run: handler(run) }
    }

    /// A tool with a `jq` argument of its own keeps it.
    pub(crate) fn takes_jq(&self) -> bool {
        self.schema["properties"].get("jq").is_some()
    }

    pub(crate) fn listed(&self) -> JsonObject {
        let mut schema = self.schema.as_object().cloned().unwrap_or_default();
        schema.insert("type".into(), "object".into());
        if let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) {
            properties.entry("jq").or_insert(json!({"type": "string", "description": "jq filter to trim the result"}));
        }
        schema
    }
}

/// An `Option` comes as `type: [T, "null"]`, which some clients reject. Null for an unset option is taken anyway.
fn simplify_options(schema: &mut Value) {
    if let Some([kind, null]) = schema.get("type").and_then(Value::as_array).map(Vec::as_slice)
        && null == "null"
    {
        schema["type"] = kind.clone();
    }
    match schema {
        Value::Object(members) => members.values_mut().for_each(simplify_options),
        Value::Array(items) => items.iter_mut().for_each(simplify_options),
        _ => {}
    }
}

/// A prompt of your own.
pub struct Prompt {
    pub(crate) listed: model::Prompt,
    pub(crate) run: Handler<BTreeMap<String, String>, GetPromptResult>,
}

impl Prompt {
    /// A prompt of one message. Each of `arguments` is a name and a description, and is required.
    pub fn new<F>(name: &str, description: &str, arguments: &[(&str, &str)], run: impl Fn(BTreeMap<String, String>, Context) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String>> + Send + 'static,
    {
        let arguments = arguments.iter().map(|(name, about)| model::PromptArgument::new(*name).with_description(*about).with_required(true));
        Self::raw(model::Prompt::new(name, Some(description), Some(arguments.collect())), move |arguments, context| {
            let text = run(arguments, context);
            async { Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text.await?)])) }
        })
    }

    /// A prompt of any messages.
    pub fn raw<F>(listed: model::Prompt, run: impl Fn(BTreeMap<String, String>, Context) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<GetPromptResult>> + Send + 'static,
    {
        Self { listed, run: handler(run) }
    }

    pub(crate) fn from_spec(name: &str, rules: &crate::rules::Prompt) -> Self {
        let arguments: Vec<_> = rules.arguments.iter().map(|(name, argument)| (name.as_str(), argument.description.as_str())).collect();
        let spec = rules.clone();
        let mut prompt = Self::new(name, &rules.description, &arguments, move |given, _| {
            std::future::ready(Ok(fill(&spec.text, |name| given.get(name).or(spec.arguments.get(name)?.default.as_ref()))))
        });
        for (listed, argument) in prompt.listed.arguments.iter_mut().flatten().zip(rules.arguments.values()) {
            listed.required = Some(argument.default.is_none());
        }
        prompt
    }
}

/// A resource of your own.
pub struct Resource {
    pub(crate) listed: Listed,
    pub(crate) run: Handler<String, ReadResourceResult>,
}

pub(crate) enum Listed {
    One(model::Resource),
    Template(model::ResourceTemplate),
}

impl Resource {
    /// A text resource, made each time that it is read.
    pub fn new<F>(uri: &str, name: &str, media_type: &str, run: impl Fn(Context) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String>> + Send + 'static,
    {
        let kind = media_type.to_owned();
        Self::raw(model::Resource::new(uri, name).with_mime_type(media_type), move |uri, context| {
            let (text, kind) = (run(context), kind.clone());
            async move { Ok(ReadResourceResult::new(vec![ResourceContents::text(text.await?, uri).with_mime_type(kind)])) }
        })
    }

    /// A resource of any contents. `run` is given its URI.
    pub fn raw<F>(listed: model::Resource, run: impl Fn(String, Context) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<ReadResourceResult>> + Send + 'static,
    {
        Self { listed: Listed::One(listed), run: handler(run) }
    }

    /// The resources whose URIs fit a template. `run` is given the URI that is read.
    pub fn template<F>(listed: model::ResourceTemplate, run: impl Fn(String, Context) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<ReadResourceResult>> + Send + 'static,
    {
        Self { listed: Listed::Template(listed), run: handler(run) }
    }
}

/// Extensions under one name and one policy.
pub(crate) struct Group {
    pub namespace: Option<String>,
    pub policy: Policy,
    pub tools: Vec<Arc<Tool>>,
    pub prompts: Vec<Prompt>,
    pub resources: Vec<Resource>,
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        error.to_string().into()
    }
}
