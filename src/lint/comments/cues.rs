//! Words which show that a comment speaks of something else, or doesn't mean to be exact.

/// Words and phrases, with `|` between them. One in a script without spaces may be part of a longer word.
pub struct Cues(&'static str);

impl Cues {
    pub fn are_in(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        let is_letter = |letter: char| letter.is_alphabetic() && letter < '\u{0e00}';
        self.0.split('|').any(|cue| {
            text.match_indices(cue).any(|(at, _)| {
                !(cue.starts_with(is_letter) && text[..at].ends_with(is_letter)
                    || cue.ends_with(is_letter) && text[at + cue.len()..].starts_with(is_letter))
            })
        })
    }

    /// Whether every word of `text` is a cue.
    pub fn make_up(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        let mut words = text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
        words.all(|word| self.0.split('|').any(|cue| cue == word))
    }
}

/// Before a time or a day, these make it another event's, or one that isn't meant.
pub const LEADS_ASIDE: Cues = Cues(
    "after|before|by|until|till|since|ahead|prior|following|past|than|ready|cover|covers|covering|cutoff|cut-off|\
     deadline|close|open|was|were|previously|formerly|originally|used to|instead|old|moved|changed|switch|change|\
     not|no|never|don't|doesn't|avoid|avoids|avoiding|except|excluding|skip|skips|skipping|unless|if|when|because|\
     reduced from|increased from|lowered from|raised from|down from|up from|\
     would|could|should|e.g|eg|example|that|which|whose|so|as of|up to|within|outside|during|last updated|\
     nach|vor|bis|nicht|después|antes|hasta|tras|après|avant|jusqu|após|depois|até|dopo|prima|entro|после|до|\
     setelah|sebelum|sau|trước",
);

/// After a subject, these say what something else does: `the feed updates at 02:00`.
pub const OTHERS_VERBS: Cues = Cues(
    "is|are|has|have|gets|lands|land|arrives|arrive|closes|opens|ends|end|starts|start|begins|begin|resets|reset|\
     expires|expire|finishes|finish|completes|publishes|published|updates|updated|refreshes|refreshed|releases|\
     released|posts|posted|drops|happens|occurs|rotates|rolls|changes|available|due|comes|goes|restarts|peaks|\
     takes|lasts|ships|syncs|generates|generated|uploads|exports|delivers|meets|kicks|window|maintenance|meeting|\
     standup|stand-up|peak|taken|built|sent|made|written|done|go",
);

/// These verbs may be the job's own, if the subject is.
pub const RUNS: Cues = Cues("runs|fires|triggers|executes");

/// Words that stand for the job, or say that it runs, and so make no other subject.
pub const THE_JOB: Cues = Cues(
    "this|it|the|job|workflow|action|cron|cronjob|schedule|scheduled|task|pipeline|build|run|runs|is|set|to|will|be|\
     trigger|triggered|triggers|fires|executes|executed|automatically|also|and|at|on|a|once|worker|script|check|scan|for|\
     send|fetch|collect|generate|publish|new|latest|only|of|weekly|실행|実行|のみ|执行|运行",
);

/// After a time or a day, these make it another event's: `the 16:00 ET close`.
pub const FOLLOWS_ASIDE: Cues = Cues(
    "close|closing|open|opening|cutoff|cut-off|deadline|reset|meeting|standup|stand-up|window|peak|rollover|bell|\
     is|was|would|'s|onwards|onward|or later|at the latest|yesterday|data|ago|회의|미팅|会議|会议",
);

/// Korean, Japanese and Chinese say the same on either side.
pub const ASIDE: Cues = Cues(
    "전에|전까지|직전|이전|이후|직후|후에| 후| 전 |까지|마감|종료|개장|발표|공개|되므로|되기|되는|하므로|때문|맞춰|도착|기존|\
     변경|아님|아닌|아니|제외|피해|예:|예시|\
     後|前に|の前|直前|以前|まで|以降|締|公開|発表|され|ので|ため|ではな|以外|例え|例:|変更|避け|\
     后|之前|点前|收盘|开盘|截止|截至|不是|避开|避免|原来|改为|比如|除了|除外",
);

/// Anywhere in a comment, these show that its times may be a reason for the run, and not the run.
pub const REASONS: Cues = Cues(
    "so|therefore|hence|thus|because|since|afterwards|after that|after it|after this|before that|before it|then|\
     give|gives|giving|leave|leaves|leaving|allow|allows|allowing|to avoid|\
     그래서|따라서|그 뒤|뒤에|여유|その後|余裕|所以|因此",
);

/// Anywhere in a comment, these show that the expression differs from it on purpose.
pub const ON_PURPOSE: Cues = Cues(
    "disabled|temporarily|temporary|for testing|todo:|fixme|otherwise|whichever|target|aim|aims|sleep|sleeps|wait|\
     waits|later|earlier|임시|테스트용|대기|一時的|待機|提前|临时|等待|\
     시간 전|분 전|時間前|分前|間に合|小时前|分钟前",
);

/// After `UTC` in brackets, these may say only how the expression is written.
pub const AS_RECKONED: Cues = Cues("기준|시간|时间|時間");

/// The job itself turns some of its runs away.
pub const GUARDED: Cues = Cues(
    "skip|skips|skipped|guard|guarded|gate|gated|gates|filter|filters|filtered|decides|only if|only when|only runs|\
     only acts|no-op|exits|checks if|checks whether|script checks|in the script|in code|in the job|in-job|\
     스킵|건너|판단|판별|필터|スキップ|判定|跳过|判断",
);

pub const ROUGHLY: Cues = Cues(
    "about|around|approx|approximately|roughly|circa|ish|near|nearly|almost|shortly|just|delay|delays|delayed|\
     offset|jitter|buffer|early|off-peak|off the hour|ca|gegen|etwa|vers|environ|aprox|cerca|≈|\
     쯤|경에|시경|분경|무렵|약 |대략|전후|지연|頃|ごろ|くらい|約|遅延|前後|左右|大约|约|延迟",
);

/// The comment knows that the clocks change.
pub const SEASONS: Cues = Cues(
    "winter|summer|dst|daylight|standard time|season|seasonal|seasons|clocks|clock change|depending|half the year|\
     drift|drifts|shift|shifts|an hour later|an hour earlier|currently|\
     sommer|sommerzeit|winterzeit|normalzeit|hiver|été|invierno|verano|inverno|verão|estate|legale|solare|zomertijd|\
     wintertijd|sommartid|vintertid|letni|zimowy|latem|zimą|서머타임|썸머타임|일광|겨울|여름|표준시|夏|冬|サマータイム|標準時",
);

/// A run in the small hours may be counted to the day before.
pub const NIGHT: Cues =
    Cues("night|nights|nightly|overnight|weeknight|weeknights|midnight|evening|밤|자정|심야|夜|晚|晩");

/// The day that is named is the one on another clock.
pub const OTHER_DAY: Cues = Cues(
    "next day|previous day|day before|day after|following day|prev day|next morning|+1|다음날|다음 날|익일|전날|전일|\
     翌|前日|次日|第二天|前一天|隔天",
);

/// These name a stretch of the month or a place in the hour, which would be misread as one date or an interval.
pub const STRETCHES: Cues = Cues(
    "first week|1st week|second week|2nd week|third week|3rd week|last week of|end of the month|end of month|\
     start of the month|beginning of the month|th minute|째 주|째주|첫 주|마지막 주|월 초|월초|第1週|第2週|第3週|\
     第4週|最終週|第一周|第二周|第三周|最后一周|月初|上旬|下旬",
);

/// What may stand between a time and its zone, or between two ways of writing one time.
pub const BETWEEN: Cues = Cues(
    "in|at|on|the|time|local|us|is|i|e|ie|which|that|or|aka|equals|equivalent|to|next|previous|day|same|every|sharp|\
     hora|horas|horário|horario|de|do|da|di|heure|heures|ora|uur|uhr|hrs|hs|giờ|zeit|um|à|às|a|las|pukul|jam|kl|в|\
     по|ч|часов|часа|время|времени|no|la|du|manhã|tarde|noite|mañana|noche|matin|soir|morgens|abends|sáng|chiều|tối|утра|вечера|\
     기준|기준으로|으로|로|에|은|는|시간|즉|다음날|다음|날|익일|전날|で|の|は|に|時間|翌|翌日|前日|时间|的|即|为|是|对应|\
     相当于|次日|前一天|也就是",
);

/// In other languages, these show a plain number to be an hour.
pub const OF_THE_CLOCK: Cues = Cues("um|à|às|las|ore|alle|kl|pukul|jam|в|lúc|saat|horas|heures|uur|giờ");

/// Between two times, these make them two runs.
pub const AND: Cues = Cues("and|&|+|;|및|와|과|と|和");

/// These make a length of time into how often.
pub const EVERY: Cues = Cues("every|each|once|매|마다|간격|毎|ごと|おき|間隔|每");

/// Straight before a time or a day, these make it the name of something: `the 02:00 UTC snapshot`.
pub const ARTICLES: Cues = Cues("the|our|their|its|of|for|last|this|next|patch");

/// Straight before a zone, these say that the expression is in it.
pub const IS_IN: Cues = Cues("is|are|uses|use");

/// Anywhere in a comment, these show that an interval may be a limit, or one within the job.
pub const LIMITS: Cues = Cues(
    "at most|at least|limit|minimum|maximum|allows|retry|retries|inside|internally|loop|loops|최소|최대|最短|最小|重试",
);
