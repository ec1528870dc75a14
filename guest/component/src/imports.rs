//! The core's ports, on the component's imports.

use pleat_core::ports::{
    Agent, Clock, Definition, Entries, GitCommand, JobId, Level, ListPrices, Model, ModelInfo,
    Node, Notice, Part, PortError, Reply, Row, Storage, Ticket, ToolState, Tools, User, Workspace,
};

use crate::wit::pleat::core::{
    git, model, session, storage, tools, types, user, waiting, workspace,
};

/// The host that instantiated the component.
pub struct Imports;

impl From<types::PortError> for PortError {
    fn from(error: types::PortError) -> Self {
        match error {
            types::PortError::Unavailable => Self::Unavailable,
            types::PortError::NotFound => Self::NotFound,
            types::PortError::TimedOut => Self::TimedOut,
            types::PortError::TooLarge => Self::TooLarge,
            types::PortError::Failed(cause) => Self::Failed(cause),
        }
    }
}

impl Entries for Imports {
    fn leaf(&self) -> Option<Row> {
        session::leaf()
    }

    fn size(&self) -> u32 {
        session::size()
    }

    fn read(&self, rows: &[Row], fields: &[String], budget: u32) -> Vec<u8> {
        session::read(rows, fields, budget)
    }

    fn append(&self, custom_type: &str, data: &str) -> Result<(), PortError> {
        Ok(session::append(custom_type, data)?)
    }
}

impl Agent for Imports {
    fn start_run(&self, notice: &Notice) {
        let Notice {
            custom_type,
            text,
            details,
        } = notice.clone();
        session::send(
            &session::Notice {
                custom_type,
                text,
                details,
            },
            session::Delivery::StartRun,
        );
    }

    fn compact(&self) {
        session::compact();
    }
}

impl Workspace for Imports {
    fn git(&self, command: &GitCommand) -> Result<Ticket, PortError> {
        let GitCommand {
            args,
            env,
            stdin,
            timeout_ms,
            max_output,
        } = command.clone();
        Ok(Ticket(git::run(&git::Command {
            args,
            env,
            stdin,
            timeout_ms,
            max_output,
        })?))
    }

    fn inspect(&self, paths: &[Vec<u8>]) -> Vec<Node> {
        let convert = |node| match node {
            workspace::Node::Missing => Node::Missing,
            workspace::Node::File((size, look)) => Node::File { size, look },
            workspace::Node::Link(target) => Node::Link(target),
            workspace::Node::Directory => Node::Directory,
        };
        workspace::inspect(paths).into_iter().map(convert).collect()
    }

    fn contents(&self, path: &[u8]) -> Result<Vec<u8>, PortError> {
        Ok(workspace::contents(path)?)
    }
}

impl From<model::ModelInfo> for ModelInfo {
    fn from(model: model::ModelInfo) -> Self {
        let model::Prices {
            input,
            cache_read,
            cache_write,
        } = model.prices;
        Self {
            provider: model.provider,
            id: model.id,
            base_url: model.base_url,
            window: model.window,
            prices: ListPrices {
                input,
                cache_read,
                cache_write,
            },
            subscription: model.subscription,
            terms: Default::default(),
            long_cache: model.long_cache,
            cache_life_ms: model.cache_life_ms,
            appends_system: model.appends_system,
        }
    }
}

impl Model for Imports {
    fn current(&self) -> Option<ModelInfo> {
        model::current().map(Into::into)
    }

    fn context_tokens(&self) -> Option<u32> {
        model::context_tokens()
    }

    fn complete(&self, messages: &str, anchor: Option<u32>) -> Result<Ticket, PortError> {
        Ok(Ticket(model::complete(messages, anchor)?))
    }
}

impl From<Definition> for tools::Definition {
    fn from(
        Definition {
            name,
            description,
            parameters,
            model_only,
        }: Definition,
    ) -> Self {
        Self {
            name,
            description,
            parameters,
            model_only,
        }
    }
}

impl Tools for Imports {
    fn registered(&self) -> Vec<ToolState> {
        let convert = |tools::ToolState { name, ours, active }| ToolState { name, ours, active };
        tools::registered().into_iter().map(convert).collect()
    }

    fn declare(&self, definition: &Definition) {
        tools::declare(&definition.clone().into());
    }

    fn set_active(&self, names: &[String], active: bool) {
        tools::set_active(names, active);
    }

    fn callable(&self, job: JobId) -> Vec<String> {
        tools::callable(job.0)
    }

    fn execute(&self, job: JobId, name: &str, arguments: &str) -> Result<Ticket, PortError> {
        Ok(Ticket(tools::execute(job.0, name, arguments)?))
    }
}

impl Storage for Imports {
    fn folder(&self) -> Option<String> {
        storage::folder()
    }

    fn write_side(&self, name: &str, text: &str) -> Result<String, PortError> {
        Ok(storage::write_side(name, text)?)
    }

    fn append_side(&self, name: &str, text: &str) -> Result<(), PortError> {
        Ok(storage::append_side(name, text)?)
    }

    fn read_side(&self, folder: &str, name: &str) -> Result<String, PortError> {
        Ok(storage::read_side(folder, name)?)
    }

    fn config_path(&self, name: &str) -> String {
        storage::config_path(name)
    }

    fn read_config(&self, name: &str) -> Result<String, PortError> {
        Ok(storage::read_config(name)?)
    }

    fn write_config(&self, name: &str, text: &str) -> Result<(), PortError> {
        Ok(storage::write_config(name, text)?)
    }
}

impl User for Imports {
    fn settings(&self) -> Vec<u8> {
        user::settings()
    }

    fn notify(&self, level: Level, text: &str) {
        let level = match level {
            Level::Info => user::Level::Info,
            Level::Warning => user::Level::Warning,
        };
        user::notify(level, text);
    }

    fn redraw(&self) {
        user::redraw();
    }
}

impl From<Part> for waiting::Part {
    fn from(part: Part) -> Self {
        match part {
            Part::Text(text) => Self::Text(text),
            Part::Image { media_type, data } => Self::Image((media_type, data)),
        }
    }
}

impl Clock for Imports {
    fn now(&self) -> f64 {
        waiting::now()
    }

    fn timer(&self, ms: u32) -> Ticket {
        Ticket(waiting::timer(ms))
    }

    fn abandon(&self, ticket: Ticket) {
        waiting::abandon(ticket.0);
    }

    fn finish(&self, job: JobId, reply: Reply) {
        let Reply {
            content,
            details,
            usage,
            is_error,
            terminate,
        } = reply;
        let content = content.into_iter().map(Into::into).collect();
        waiting::finish(
            job.0,
            &waiting::Reply {
                content,
                details,
                usage,
                is_error,
                terminate,
            },
        );
    }
}
