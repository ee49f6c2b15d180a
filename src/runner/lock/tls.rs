//! TLS to PostgreSQL, which checks as much of the server's certificate as `sslmode` asks for.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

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
    let issuers: Option<Arc<dyn ServerCertVerifier>> = match roots {
        _ if check == Check::Nothing => None,
        None => Some(Arc::new(rustls_platform_verifier::Verifier::new(provider.clone())?)),
        Some(pem) => {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten());
            let verifier =
                WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone()).build();
            Some(verifier.context("the file of root certificates holds none")?)
        }
    };
    let verifier = Verifier { check, issuers, algorithms: provider.signature_verification_algorithms };
    let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let config = config.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    Ok(MakeRustlsConnect::new(config.with_no_client_auth()))
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    issuers: Option<Arc<dyn ServerCertVerifier>>,
    algorithms: WebPkiSupportedAlgorithms,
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
        match issuers.verify_server_cert(certificate, chain, name, ocsp, now) {
            // The name is checked last, once the chain has held.
            Err(Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }))
                if self.check == Check::Issuer =>
            {
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
