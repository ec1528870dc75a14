//! Files of secrets. Nothing of them is carried, however much they are in use.

use super::snapshot::Exchange;

const NAMES: [&str; 12] = [
    ".envrc",
    ".npmrc",
    ".pypirc",
    ".netrc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    ".dev.vars",
    "auth.json",
    "credentials",
    "kubeconfig",
    "secrets",
];
const ENDINGS: [&str; 9] = [
    ".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".tfvars", ".tfstate", ".secret",
];
const FOLDERS: [&str; 6] = [".ssh", ".aws", ".gnupg", ".kube", ".docker", ".secrets"];
/// `secrets.yaml` holds secrets, and `secrets.ts` handles them.
const DATA_ENDINGS: [&str; 8] = [
    "json",
    "yaml",
    "yml",
    "toml",
    "ini",
    "txt",
    "xml",
    "properties",
];

pub fn is_secret_file(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_data = name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| DATA_ENDINGS.contains(&ending));
    NAMES.contains(&name)
        || name.starts_with(".env.")
        || ["id_rsa", "id_ed25519", "id_ecdsa", "id_dsa"].contains(&name)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || path.split('/').any(|folder| FOLDERS.contains(&folder))
        || is_data
            && ["secret", "credential", "service-account", "service_account"]
                .iter()
                .any(|word| name.contains(word))
}

pub fn holds_secrets(exchange: &Exchange) -> bool {
    let words = || {
        exchange
            .call
            .command()
            .into_iter()
            .flat_map(|command| command.split([' ', ';', '|', '&', '\n', '"', '\'']))
    };
    let prints_environment =
        words().any(|word| word == "printenv") || words().next() == Some("env");
    prints_environment
        || words().any(|word| word.contains('.') && is_secret_file(word.trim_end_matches('*')))
        || exchange
            .touches
            .iter()
            .any(|touch| is_secret_file(&touch.path))
        || exchange.output.contains("PRIVATE KEY-----")
        || exchange.output.lines().any(|line| {
            line.split_once(':')
                .is_some_and(|(path, _)| is_listed_secret(path))
        })
}

/// The path with which a search begins a line.
fn is_listed_secret(path: &str) -> bool {
    path.len() < 200 && path.contains('.') && !path.contains(' ') && is_secret_file(path)
}
