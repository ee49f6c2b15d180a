//! What is known of common programs' arguments. An unknown program may be given a password anywhere.

use super::words::among;

/// They take no password, so any argument stays that isn't plainly one.
const INERT: &str = "cd ls cp mv rm rmdir mkdir ln touch cat tee head tail sort uniq wc cut tr grep egrep sed awk jq find du \
    df date sleep test [ [[ exit return set unset read umask ulimit . source chmod chown chgrp tar gzip gunzip \
    pigz bzip2 xz zstd zcat rsync scp certbot logrotate run-parts systemctl service journalctl apt apt-get dnf yum brew kill \
    pkill pgrep killall ping sync fstrim zfs zpool btrfs updatedb tmpwatch tmpreaper truncate basename dirname hostname \
    printenv which pwd id whoami uptime free ps stat mktemp seq diff anacron mountpoint pg_dump pg_dumpall pg_restore vacuumdb reindexdb";
/// Their arguments are names, apart from options that plainly take a password.
const NAMING: &str = "mysql mysqldump mysqlcheck mariadb mariadb-dump mongodump psql sqlite3 git restic borg borgmatic \
    rsnapshot supervisorctl pm2 pip cargo gem for case";
/// Their arguments are sentences.
const TALKING: &str = "echo printf logger mail mailx sendmail wall notify-send";
/// Their first argument names a task.
const TASK_RUNNERS: &str = "artisan rake rails manage.py django-admin console make npm yarn pnpm composer wp drush occ flask mix just";

const SYSTEM_FOLDERS: [&str; 5] = ["/bin/", "/sbin/", "/usr/", "/snap/", "/opt/homebrew/"];

/// They take a login as `user/password`.
pub const ORACLE: &str = "sqlplus sqlldr rman exp imp expdp impdp";

pub const CONTAINERS: &str = "docker docker-compose podman kubectl";

/// Programs that run another: their names, their options that take a name, and how many names come first.
const WRAPPERS: [(&str, &str, usize); 8] = [
    (
        "if then else elif while until do ! { time exec command nohup chronic cronic run-one setsid caffeinate",
        "",
        0,
    ),
    ("env export local readonly nice ionice xargs sshpass stdbuf systemd-cat", "-u -I -t", 0),
    ("sudo doas runuser", "-u -g --user", 0),
    ("flock timeout chroot su", "-s", 1),
    ("ssh", "-i -l -o -p -F -J", 1),
    ("sh bash dash zsh ksh python php perl ruby node deno bun java Rscript", "", 0),
    ("bundle npx uv poetry pipenv", "", 0),
    (CONTAINERS, "-u -w -v -f -n -c --user --name --network --workdir --volume --file --namespace", 1),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Inert,
    Naming,
    Talking,
    TaskRunner,
    Wrapper { naming_options: &'static str, names: usize },
    Unknown,
}

impl Program {
    pub fn at(path: &str) -> Self {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_installed = path == name || SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder));
        match Self::called(name) {
            // Someone's own script may be called `sync` too.
            Self::Inert | Self::Naming | Self::Talking if !is_installed => Self::Unknown,
            program => program,
        }
    }

    fn called(name: &str) -> Self {
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let lists = [
            (INERT, Self::Inert),
            (NAMING, Self::Naming),
            (TALKING, Self::Talking),
            (TASK_RUNNERS, Self::TaskRunner),
        ];
        let wrappers =
            WRAPPERS.map(|(list, naming_options, names)| (list, Self::Wrapper { naming_options, names }));
        let known =
            lists.into_iter().chain(wrappers).find(|(list, _)| among(list, name) || among(list, unversioned));
        known.map_or(Self::Unknown, |(_, program)| program)
    }
}

/// Whether a word only chooses what a wrapper does, as in `docker compose exec` and `uv run`.
pub fn is_subcommand(wrapper: &str, word: &str) -> bool {
    (among(CONTAINERS, wrapper) || among("bundle uv poetry pipenv deno bun", wrapper))
        && among("compose container exec run", word)
}

/// Whether a program hands the value of this option to a shell.
pub fn takes_script(program: &str, option: &str) -> bool {
    let is_shell = among("sh bash dash zsh ksh su runuser flock", program);
    (is_shell && !option.starts_with("--") && option.starts_with('-') && option.ends_with('c'))
        || (program == "rsync" && among("-e --rsh --rsync-path", option))
        || (option.starts_with("--") && (option.ends_with("-hook") || option.ends_with("command")))
}

/// Whether a short option is followed by a password, as far as anyone can tell.
pub fn takes_password(program: &str, option: &str) -> bool {
    match option {
        "-p" => !among("ssh psql docker-compose redis-cli", program),
        "-P" => !program.starts_with("mysql") && !program.starts_with("mariadb"),
        "-a" => program == "redis-cli",
        "-w" => program.starts_with("ldap"),
        "-k" => program == "openssl",
        "-c" | "-A" | "-X" => program.starts_with("snmp"),
        _ => option == "-W",
    }
}
