//! Where the registry may connect. A name is judged by the very addresses that are then used.

use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;
use reqwest::{
    Url,
    dns::{Addrs, Name, Resolve, Resolving},
};
use toolwright_http::failure::NotAllowed;

use crate::StartError;

/// The hosts and ranges where providers may be. The default is loopback alone.
#[derive(Clone, Debug, Default)]
pub struct Allowed {
    hosts: Vec<String>,
    ranges: Vec<IpNet>,
}

impl Allowed {
    /// Allows only these host names, addresses and CIDR ranges, or loopback if there are none.
    ///
    /// A host name is allowed at whatever it resolves to, except a link-local address.
    pub fn new(entries: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, StartError> {
        let mut allowed = Self::default();
        for entry in entries {
            let entry = entry.as_ref().trim();
            let is_label = |label: &str| {
                !label.is_empty()
                    && label.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
            };
            let host = plain_host(entry);
            if let Ok(range) = entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
                allowed.ranges.push(range);
            } else if host.split('.').all(is_label) && host.contains(char::is_alphabetic) {
                allowed.hosts.push(host);
            } else {
                return Err(StartError::Allowed(entry.into()));
            }
        }
        Ok(allowed)
    }

    fn permits(&self, name: Option<&str>, address: IpAddr) -> bool {
        let address = address.to_canonical();
        let is_link_local = match address {
            IpAddr::V4(address) => address.is_link_local(),
            IpAddr::V6(address) => address.is_unicast_link_local(),
        };
        let is_named = name.is_some_and(|name| self.hosts.contains(&plain_host(name)));
        let is_default = self.hosts.is_empty() && self.ranges.is_empty();
        // The unspecified address is another way to say loopback.
        !address.is_unspecified()
            && (self.ranges.iter().any(|range| range.contains(&address))
                || (is_named && !is_link_local)
                || (is_default && address.is_loopback()))
    }

    /// Judges a URL that spells an address, since no resolver sees those.
    pub(crate) fn check_literal(&self, url: &Url) -> Result<(), NotAllowed> {
        match literal(url) {
            Some(address) if !self.permits(None, address) => Err(NotAllowed(address.to_string())),
            _ => Ok(()),
        }
    }

    /// Judges a URL ahead of its use. A name that does not resolve now is judged when it does.
    pub(crate) async fn check(&self, url: &Url) -> Result<(), NotAllowed> {
        let Some(name) = url.domain() else { return self.check_literal(url) };
        match tokio::net::lookup_host((name, 0)).await {
            Ok(found) => self.sift(name, found).map(drop),
            Err(_) => Ok(()),
        }
    }

    fn sift(
        &self,
        name: &str,
        found: impl Iterator<Item = SocketAddr>,
    ) -> Result<Vec<SocketAddr>, NotAllowed> {
        let kept: Vec<_> = found.filter(|at| self.permits(Some(name), at.ip())).collect();
        if kept.is_empty() { Err(NotAllowed(name.into())) } else { Ok(kept) }
    }
}

/// The guard as a resolver, which keeps `reqwest` out of [`Allowed`]'s public face.
pub(crate) struct Resolver(pub Allowed);

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let allowed = self.0.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            Ok(Box::new(allowed.sift(name.as_str(), found)?.into_iter()) as Addrs)
        })
    }
}

fn plain_host(name: &str) -> String {
    name.trim_end_matches('.').to_ascii_lowercase()
}

fn literal(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok()
}

/// A URL's host, port and path segments, spelled one way. If one place starts with another, a
/// tool under the shorter could reach the longer.
pub fn place(url: &Url) -> Vec<String> {
    let host = match literal(url).map(|address| address.to_canonical()) {
        Some(address) if address.is_loopback() => "localhost".into(),
        Some(address) => address.to_string(),
        None => plain_host(url.host_str().unwrap_or_default()),
    };
    let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().to_lowercase();
    let mut place = vec![format!("{host}:{}", url.port_or_known_default().unwrap_or_default())];
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => place.truncate((place.len() - 1).max(1)),
            _ => place.push(segment.into()),
        }
    }
    place
}

/// These tests connect to nothing.
#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn url(text: &str) -> Url {
        text.parse().unwrap()
    }

    #[test]
    fn an_address_is_judged_however_it_is_spelled() {
        let allows = |text| Allowed::default().check_literal(&url(text)).is_ok();
        for text in ["http://127.0.0.1", "http://[::1]", "http://[::ffff:127.0.0.1]"] {
            assert!(allows(text), "{text}");
        }
        let others = ["http://192.0.2.1", "http://0xc0000201", "http://[::ffff:192.0.2.1]"];
        for text in others.into_iter().chain(["http://0.0.0.0", "http://[::]"]) {
            assert!(!allows(text), "{text}");
        }
    }

    #[test]
    fn a_name_keeps_only_its_allowed_addresses() {
        let allowed = Allowed::new(["192.0.2.0/24", "API.example."]).unwrap();
        let found = ["192.0.2.7:0", "198.51.100.1:0", "[fe80::1]:0"].map(|at| at.parse().unwrap());
        assert_eq!(allowed.sift("other.example", found.into_iter()).unwrap(), found[..1]);
        assert_eq!(allowed.sift("api.example", found.into_iter()).unwrap(), found[..2]);
        assert!(allowed.sift("other.example", found[1..].iter().copied()).is_err());
        assert!(allowed.check_literal(&url("http://127.0.0.1")).is_err());
    }

    #[test]
    fn an_entry_that_is_neither_host_nor_range_is_refused() {
        for entry in ["", "http://api", "api:80", "10.0.0.0/33", "10.0.0", "*.example"] {
            assert!(Allowed::new([entry]).is_err(), "{entry}");
        }
    }

    #[test]
    fn one_place_has_one_spelling() {
        let plain = place(&url("http://localhost/a/b"));
        for text in ["http://127.0.0.1:80/A//b/", "http://[::1]/%61/x%2F..%2Fb"] {
            assert_eq!(place(&url(text)), plain, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn a_range_holds_exactly_its_addresses(address: u32, flip in 0..32u32, length in 0..=32u32) {
            let [ours, other] = [address, address ^ (1 << flip)].map(std::net::Ipv4Addr::from);
            let allowed = Allowed::new([format!("{ours}/{length}")]).unwrap();
            let expected = flip < 32 - length && !other.is_unspecified();
            prop_assert_eq!(allowed.permits(None, other.into()), expected);
            prop_assert_eq!(allowed.permits(None, other.to_ipv6_mapped().into()), expected);
        }
    }
}
