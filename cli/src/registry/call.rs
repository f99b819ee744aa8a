//! `toolwright call`.

use serde_json::value::RawValue;
use toolwright::{Json, Ran, ToolId, call::Question};
use toolwright_client::{Client, Error as ClientError, api};

use super::{
    parse::pair,
    report::{Report, ask, warn},
};
use crate::error::Error;

#[derive(clap::Args)]
pub struct Args {
    /// The tool, as toolset.tool
    #[arg(value_name = "TOOL_ID")]
    tool: ToolId,
    /// Its arguments
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// Call this version, and not the latest
    #[arg(long)]
    version: Option<String>,
    /// A label for the call
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    label: Vec<(String, String)>,
    /// Approve the call without being asked
    #[arg(long, short)]
    yes: bool,
    /// The call's id, a UUIDv7. Repeating one gives its result and runs nothing
    #[arg(long)]
    id: Option<String>,
    /// Only check the arguments
    #[arg(long)]
    dry_run: bool,
    /// Print the page, server-only data and warnings with the result
    #[arg(long)]
    full: bool,
}

pub(super) async fn run(args: Args, client: &Client, report: &mut Report<'_>) -> Result<(), Error> {
    let arguments = Json::from_text(args.arguments).or_empty_object();
    if let Err(cause) = arguments.decode::<&RawValue>() {
        let message = format!("the arguments are not JSON: {cause}");
        return Err(api::ApiError::new(api::Code::InvalidArguments, message).into());
    }
    let shown = client.show(args.tool.toolset(), args.version.as_deref()).await;
    if !args.dry_run && shown.as_ref().is_err_and(|error| error.code() == Some(api::Code::NotFound))
    {
        client.missed(&args.tool).await;
    }
    let shown = shown?;
    let mut call = api::Call::new(args.tool.to_string(), &shown.summary.token, arguments);
    call.labels.extend(args.label);
    (call.id, call.approved) = (args.id.unwrap_or(call.id), args.yes);
    if args.dry_run {
        let mut request = api::Validate::new(call.tool, call.arguments);
        (request.version, request.labels) = (Some(shown.summary.version), call.labels);
        let validation = client.validate(&request).await?;
        return match validation.error {
            Some(error) => Err(error.into()),
            None => report.say(&validation, "the arguments are valid"),
        };
    }
    let mut answer = client.call(&call).await;
    if let Err(ClientError::Api(api::ApiError { question: Some(asked), .. })) = &answer {
        let question = Question::from(api::Asked::clone(asked));
        match if args.yes { Some(true) } else { ask(&question.to_string())? } {
            Some(true) => {
                (call.approved, call.approved_arguments) = (true, Some(question.arguments))
            }
            Some(false) => return Err(Error::Declined),
            None => {
                let remedy = "run it at a terminal, or add --yes";
                let message = format!("{} needs approval; {remedy}\n{question}", call.tool);
                return Err(api::ApiError::new(api::Code::ApprovalRequired, message).into());
            }
        }
        answer = client.call(&call).await;
    }
    let answer = answer.inspect_err(|error| {
        if error.ran() == Ran::Unknown {
            eprintln!("note: to ask about this call again, add --id {}", call.id);
        }
    })?;
    warn(&answer.warnings);
    match args.full {
        true => report.json(&answer),
        false => Ok(writeln!(report.out, "{}", answer.result.as_str().trim())?),
    }
}
