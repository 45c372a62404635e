//! The server as MCP sees it.

pub mod approval;
pub mod http;
mod resources;

use std::collections::BTreeMap;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::catalogue::namespaced;
use crate::error::{During, Result};
use crate::extension::Context;
use crate::server::Server;
use crate::text::{clip, plain};

type Request = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

impl Server {
    /// Serves one client on standard input and output, until it leaves.
    pub async fn serve_stdio(self) -> Result<()> {
        match self.serve(rmcp::transport::io::stdio_pipes()).await {
            Ok(service) => service.waiting().await.map(drop).during("the server stopped"),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error).during("the client did not start an MCP session"),
        }
    }

    /// Prompts and resources are reads, whatever the server allows.
    fn reading(&self, request: Request) -> Context {
        let mut context = approval::context(self, request);
        context.caller.may_write = false;
        context
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().enable_resources().build())
            .with_server_info(Implementation::new(&self.0.name, self.0.version))
            .with_instructions(self.0.instructions())
    }

    async fn list_tools(&self, _: Page, _: Request) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.list()))
    }

    async fn call_tool(&self, params: CallToolRequestParams, request: Request) -> Result<CallToolResponse, ErrorData> {
        // Boxed, so that rmcp's task for every request stays small.
        Ok(Box::pin(approval::call(self, params, request)).await)
    }

    async fn list_prompts(&self, _: Page, _: Request) -> Result<ListPromptsResult, ErrorData> {
        let catalogue = self.0.catalogue();
        let prompts = catalogue.groups.iter().flat_map(|group| {
            group.prompts.iter().map(|prompt| {
                let mut listed = prompt.listed.clone();
                listed.name = namespaced(group.namespace.as_deref(), &prompt.listed.name).into_owned();
                listed
            })
        });
        Ok(ListPromptsResult::with_all_items(prompts.collect()))
    }

    async fn get_prompt(&self, params: GetPromptRequestParams, request: Request) -> Result<GetPromptResponse, ErrorData> {
        let catalogue = self.0.catalogue();
        let found = catalogue.groups.iter().find_map(|group| {
            group.prompts.iter().find(|prompt| namespaced(group.namespace.as_deref(), &prompt.listed.name) == params.name)
        });
        let prompt = found.ok_or_else(|| ErrorData::invalid_params(format!("there is no prompt `{}`", clip(&params.name, 80)), None))?;
        let given: BTreeMap<_, _> = params.arguments.iter().flatten().map(|(name, value)| (name.clone(), plain(value).into_owned())).collect();
        let mut required = prompt.listed.arguments.iter().flatten().filter(|argument| argument.required == Some(true));
        if let Some(missing) = required.find(|argument| !given.contains_key(&argument.name)) {
            return Err(ErrorData::invalid_params(format!("the argument `{}` is required", missing.name), None));
        }
        let result = (prompt.run)(given, self.reading(request)).await;
        result.map(Into::into).map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    async fn list_resources(&self, _: Page, _: Request) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(resources::list(&self.0)))
    }

    async fn list_resource_templates(&self, _: Page, _: Request) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(resources::templates(&self.0)))
    }

    async fn read_resource(&self, params: ReadResourceRequestParams, request: Request) -> Result<ReadResourceResponse, ErrorData> {
        resources::read(self.reading(request), params.uri).await.map(Into::into)
    }
}
