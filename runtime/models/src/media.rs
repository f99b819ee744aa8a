//! Images and documents as providers take them, and a note for each that a model cannot be sent.

use imagesize::ImageType;
use toolwright::{Media, Message, Part};
use toolwright_contract::dialect::wire_name;

use crate::{Request, model::Takes};

/// Past 20 images, Anthropic refuses any that is over 2,000 pixels wide.
const MOST_FILES: usize = 20;
/// In base64. Bedrock's limit on a request is 25 MB.
const MOST_BYTES: usize = 20_000_000;
const NO_ROOM: &str = "a request has room for 20 files and 15 MB";
const MOST_PIXELS: usize = 8_000;

/// A file whose bytes are of a type that providers take.
pub(crate) struct File {
    /// By its bytes, since providers refuse a file whose stated type is wrong.
    pub media_type: &'static str,
    part: Part,
}

impl File {
    pub fn is_image(&self) -> bool {
        self.media_type != PDF
    }

    pub fn base64(&self) -> &str {
        self.part.media().map_or("", |media| media.base64)
    }

    pub fn url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64())
    }

    pub fn name(&self) -> &str {
        let name = self.part.media().and_then(|media| media.name);
        name.filter(|name| name.ends_with(".pdf") && name.len() < 200).unwrap_or("document.pdf")
    }
}

const PDF: &str = "application/pdf";

/// A user's message or a tool's result, as a model gets it.
#[derive(Default)]
pub(crate) struct Shown {
    pub text: String,
    pub files: Vec<File>,
}

/// What is shown of each message. The newest files come first for the room that a request has.
pub(crate) fn shown(request: &Request<'_>, image_bytes: usize) -> Vec<Shown> {
    let mut room = Room { takes: request.takes, image_bytes, files: MOST_FILES, bytes: MOST_BYTES };
    let mut is_new = true;
    let show = |message: &Message| {
        is_new &= !matches!(message, Message::Assistant(_));
        let (text, parts) = match message {
            Message::User { text, parts, .. } => (text.clone(), parts.clone()),
            Message::Tool(result) => result.with_files(wire_name),
            _ => return Shown::default(),
        };
        let mut shown = Shown { text, files: Vec::new() };
        for part in parts {
            let more = match (part.media(), part.as_text()) {
                (Some(media), _) => match room.take(media) {
                    Ok(Form::Text(text)) => text,
                    Ok(Form::File(media_type)) => {
                        shown.files.push(File { media_type, part: part.clone() });
                        continue;
                    }
                    Err(why) => {
                        let note = format!("A file ({media:?}) is left out: {why}.");
                        is_new.then(|| request.progress.notice("media_left_out", &note));
                        format!("[{note}]")
                    }
                },
                (_, text) => text.map_or_else(|| part.block().to_string(), Into::into),
            };
            shown.text.extend([if shown.text.is_empty() { "" } else { "\n\n" }, &more]);
        }
        // Providers refuse a message with nothing in it.
        if shown.text.trim().is_empty() {
            shown.text = "(no text)".into();
        }
        shown
    };
    let mut all = Vec::from_iter(request.messages.iter().rev().map(show));
    all.reverse();
    all
}

enum Form {
    Text(String),
    File(&'static str),
}

struct Room {
    takes: Takes,
    image_bytes: usize,
    files: usize,
    bytes: usize,
}

impl Room {
    fn take(&mut self, media: Media<'_>) -> Result<Form, &'static str> {
        let bytes = media.bytes().ok_or("it is not valid base64")?;
        let media_type = match imagesize::image_type(&bytes) {
            Ok(ImageType::Png) => "image/png",
            Ok(ImageType::Jpeg) => "image/jpeg",
            Ok(ImageType::Gif) => "image/gif",
            Ok(ImageType::Webp) => "image/webp",
            _ if bytes.starts_with(b"%PDF-") => PDF,
            _ => {
                let is_text =
                    ["text/", "json", "xml", "yaml"].iter().any(|it| media.media_type.contains(it));
                let text = String::from_utf8(bytes).ok().filter(|_| is_text);
                let text = text.ok_or("models take PNG, JPEG, GIF, WebP, PDF and UTF-8 text")?;
                self.bytes = self.bytes.checked_sub(media.base64.len()).ok_or(NO_ROOM)?;
                return Ok(Form::Text(format!("{}:\n{text}", media.name.unwrap_or("A file"))));
            }
        };
        if self.takes < if media_type == PDF { Takes::Documents } else { Takes::Images } {
            return Err("this model does not take it");
        }
        if media_type != PDF {
            let size = imagesize::blob_size(&bytes).map_err(|_| "it is damaged")?;
            if media.base64.len() > self.image_bytes || size.width.max(size.height) > MOST_PIXELS {
                return Err("it is too large for this model");
            }
        }
        let left = self.files.checked_sub(1).zip(self.bytes.checked_sub(media.base64.len()));
        (self.files, self.bytes) = left.ok_or(NO_ROOM)?;
        Ok(Form::File(media_type))
    }
}

/// The next fewer kinds of file to try a refused request with, if it had any.
pub(crate) fn fewer(request: &Request<'_>) -> Option<Takes> {
    let silent = Request { progress: Default::default(), ..request.clone() };
    let files = Vec::from_iter(shown(&silent, usize::MAX).into_iter().flat_map(|it| it.files));
    let has_both = files.iter().any(File::is_image) && !files.iter().all(File::is_image);
    (!files.is_empty()).then_some(if has_both { Takes::Images } else { Takes::Text })
}
