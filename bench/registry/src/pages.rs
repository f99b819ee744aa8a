//! The web pages, on a catalog of 10,000 tools.

use std::time::Instant;

use crate::{Result, percentile, servers::Server};

const PAGES: [&str; 10] = [
    "/",
    "/status",
    "/tools",
    "/tools?q=read+a+file",
    "/toolsets",
    "/toolset?name=set7",
    "/compare?toolset=set7&from=1.0.0&to=1.0.0",
    "/tool?toolset=orders&name=status",
    "/usage",
    "/admin",
];

pub async fn measure(registry: &Server) -> Result {
    let http = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .build()?;
    let form = format!("next=/&token={}", registry.token.trim());
    let signing = http.post(format!("{}/sign-in", registry.url)).body(form);
    let signed = signing.header("content-type", "application/x-www-form-urlencoded").send().await?;
    let cookie = signed.headers().get("set-cookie").ok_or("no cookie")?.to_str()?;
    for page in PAGES {
        let mut times = Vec::new();
        for _ in 0..21 {
            let request = http.get(format!("{}{page}", registry.url));
            let (request, start) = (
                request.header("cookie", cookie.split(';').next().unwrap_or_default()),
                Instant::now(),
            );
            request.send().await?.error_for_status()?.bytes().await?;
            times.push(start.elapsed());
        }
        println!(
            "  {page}: median {:.1?}, slowest {:.1?}",
            percentile(&mut times, 50),
            percentile(&mut times, 99)
        );
    }
    Ok(())
}
