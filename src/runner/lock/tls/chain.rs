//! Certificates as libpq and OpenSSL judge them. The web's rules, which rustls keeps, refuse what many
//! database servers have: version 1, a self-signed certificate that is its own authority, or a bare common name.

use std::net::IpAddr;

use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, SignatureVerificationAlgorithm, UnixTime};
use x509_cert::Certificate;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{AnyRef, Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, SubjectAltName};
use x509_cert::spki::AlgorithmIdentifierOwned;

/// A longer chain is refused, which also ends a circle.
const LONGEST: u8 = 8;

pub(super) struct Parsed(Certificate);

impl Parsed {
    pub fn new(der: &CertificateDer) -> Option<Self> {
        Certificate::from_der(der).ok().map(Self)
    }

    /// Its `SubjectPublicKeyInfo`, in DER.
    pub fn key(&self) -> Option<Vec<u8>> {
        self.0.tbs_certificate.subject_public_key_info.to_der().ok()
    }

    /// Whether it is one of `roots`, or is signed by one, directly or through the authorities that were `sent`.
    pub fn is_trusted(
        &self,
        sent: &[Self],
        roots: &[Self],
        now: UnixTime,
        ways: &WebPkiSupportedAlgorithms,
    ) -> bool {
        let mut current = self;
        for below in 0..LONGEST {
            if !current.is_usable(now) {
                return false;
            }
            if roots.iter().any(|root| root.0 == current.0) {
                return true;
            }
            let signs = |issuer: &Self| issuer.is_usable(now) && issuer.signed(current, ways);
            let root = roots.iter().find(|root| root.may_issue(below, true) && signs(root));
            match root.or_else(|| sent.iter().find(|other| other.may_issue(below, false) && signs(other))) {
                Some(issuer) => current = issuer,
                None => return false,
            }
        }
        false
    }

    /// In date, good for a server, and with no condition that isn't checked here.
    fn is_usable(&self, now: UnixTime) -> bool {
        use rfc5280::*;
        let body = &self.0.tbs_certificate;
        let [from, to] =
            [body.validity.not_before, body.validity.not_after].map(|at| at.to_unix_duration().as_secs());
        let checked = [ID_CE_BASIC_CONSTRAINTS, ID_CE_KEY_USAGE, ID_CE_EXT_KEY_USAGE, ID_CE_SUBJECT_ALT_NAME];
        let understood = body.extensions.iter().flatten().all(|extension| {
            checked.contains(&extension.extn_id)
                || !(extension.critical || extension.extn_id == ID_CE_NAME_CONSTRAINTS)
        });
        let serves = body
            .get::<ExtendedKeyUsage>()
            .is_ok_and(|uses| uses.is_none_or(|(_, uses)| uses.0.contains(&ID_KP_SERVER_AUTH)));
        (from..=to).contains(&now.as_secs()) && understood && serves
    }

    /// Whether it is an authority, with so many others below it. Only a root may be too old to say so.
    fn may_issue(&self, below: u8, is_root: bool) -> bool {
        let body = &self.0.tbs_certificate;
        let signs =
            body.get::<KeyUsage>().is_ok_and(|uses| uses.is_none_or(|(_, uses)| uses.key_cert_sign()));
        signs
            && match body.get::<BasicConstraints>() {
                Ok(Some((_, limits))) => {
                    limits.ca && limits.path_len_constraint.is_none_or(|most| below <= most)
                }
                Ok(None) => is_root && body.issuer == body.subject,
                Err(_) => false,
            }
    }

    fn signed(&self, other: &Self, ways: &WebPkiSupportedAlgorithms) -> bool {
        let verified = || {
            let (kind, message) =
                (contents(&other.0.signature_algorithm)?, other.0.tbs_certificate.to_der().ok()?);
            let mut ways = ways.all.iter().filter(|way| *way.signature_alg_id() == *kind);
            Some(ways.any(|way| self.verifies(*way, &message, other.0.signature.raw_bytes())))
        };
        self.0.tbs_certificate.subject == other.0.tbs_certificate.issuer && verified() == Some(true)
    }

    /// Whether its key made a signature.
    pub fn verifies(
        &self,
        way: &dyn SignatureVerificationAlgorithm,
        message: &[u8],
        signature: &[u8],
    ) -> bool {
        let key = &self.0.tbs_certificate.subject_public_key_info;
        contents(&key.algorithm).is_some_and(|kind| *way.public_key_alg_id() == *kind)
            && way.verify_signature(key.subject_public_key.raw_bytes(), message, signature).is_ok()
    }

    /// The common name counts unless there is an alternative name of the host's kind.
    pub fn names(&self, host: &str) -> bool {
        let body = &self.0.tbs_certificate;
        let Ok(others) = body.get::<SubjectAltName>() else { return false };
        let address = host.parse().ok().map(|address| match address {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        });
        let mut common_counts = true;
        for other in others.iter().flat_map(|(_, names)| &names.0) {
            match other {
                GeneralName::DnsName(name) if covers(name.as_str(), host) => return true,
                GeneralName::IpAddress(octets) if address.as_deref() == Some(octets.as_bytes()) => {
                    return true;
                }
                GeneralName::DnsName(_) => common_counts &= address.is_some(),
                GeneralName::IpAddress(_) => common_counts &= address.is_none(),
                _ => {}
            }
        }
        let common =
            body.subject.0.iter().flat_map(|part| part.0.iter()).find(|pair| pair.oid == rfc4519::CN);
        common_counts
            && common
                .and_then(|pair| str::from_utf8(pair.value.value()).ok())
                .is_some_and(|name| covers(name, host))
    }
}

/// `*` stands for the whole first label.
fn covers(pattern: &str, host: &str) -> bool {
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, rest))) => domain.eq_ignore_ascii_case(rest),
        _ => pattern.eq_ignore_ascii_case(host),
    }
}

/// An algorithm as rustls names it: its DER, less the outer tag and length.
fn contents(algorithm: &AlgorithmIdentifierOwned) -> Option<Vec<u8>> {
    Some(AnyRef::from_der(&algorithm.to_der().ok()?).ok()?.value().to_vec())
}
