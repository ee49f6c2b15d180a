//! Checks as much of the server's certificate as `sslmode` asks for.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::chain::Parsed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Check {
    Nothing,
    Issuer,
    IssuerAndName,
}

/// `roots` is in PEM. Without it, the system's own count.
pub(super) fn connector(check: Check, roots: Option<Vec<u8>>) -> Result<MakeRustlsConnect> {
    crate::sys::http::install_tls();
    let provider = crypto::CryptoProvider::get_default().context("TLS has no cryptography")?.clone();
    let issuers: Option<Arc<dyn ServerCertVerifier>> = match &roots {
        _ if check == Check::Nothing => None,
        None => Some(Arc::new(rustls_platform_verifier::Verifier::new(provider.clone())?)),
        Some(pem) => {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
            let verifier =
                WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone()).build();
            Some(verifier.context("the file of root certificates holds none")?)
        }
    };
    let verifier = Verifier { check, issuers, roots, algorithms: provider.signature_verification_algorithms };
    let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let config = config.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    Ok(MakeRustlsConnect::new(config.with_no_client_auth()))
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    issuers: Option<Arc<dyn ServerCertVerifier>>,
    roots: Option<Vec<u8>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    fn roots(&self) -> Vec<Parsed> {
        let all = match &self.roots {
            Some(pem) => CertificateDer::pem_slice_iter(pem).flatten().collect(),
            None => rustls_native_certs::load_native_certs().certs,
        };
        all.iter().filter_map(Parsed::new).collect()
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        use CertificateError::{NotValidForName, NotValidForNameContext};
        let Some(issuers) = &self.issuers else { return Ok(ServerCertVerified::assertion()) };
        let verdict = issuers.verify_server_cert(certificate, chain, name, ocsp, now);
        let Err(error) = verdict else { return verdict };
        let parsed = Parsed::new(certificate);
        let sent: Vec<_> = chain.iter().filter_map(Parsed::new).collect();
        // The name is checked last, once the chain has held.
        let trusted =
            matches!(error, Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }))
                || parsed
                    .as_ref()
                    .is_some_and(|it| it.is_trusted(&sent, &self.roots(), now, &self.algorithms));
        let named = self.check == Check::Issuer || parsed.is_some_and(|it| it.names(&name.to_str()));
        match error {
            _ if trusted && named => Ok(ServerCertVerified::assertion()),
            // Its version, or that it is an authority, isn't what is wrong with it.
            Error::InvalidCertificate(CertificateError::Other(_)) => Err(Error::General(if trusted {
                format!("the server's certificate is not valid for name {:?}", name.to_str())
            } else {
                "the server's certificate is out of date, or doesn't lead to a trusted root".to_owned()
            })),
            error => Err(error),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms).or_else(|error| {
            let ways = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signature.scheme);
            let mut ways = ways.flat_map(|(_, ways)| *ways);
            let holds = |key: Parsed| ways.any(|way| key.verifies(*way, message, signature.signature()));
            Parsed::new(certificate).is_some_and(holds).then(HandshakeSignatureValid::assertion).ok_or(error)
        })
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        // rustls itself takes a key only from a certificate of version 3.
        match Parsed::new(certificate).and_then(|it| it.key()) {
            Some(key) => {
                crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signature, &self.algorithms)
            }
            None => crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
