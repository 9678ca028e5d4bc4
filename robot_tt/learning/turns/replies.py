"""Short turns that people say to a robot. In typed text and in meetings, more words usually follow them."""

from numpy.random import Generator

from robot_tt.learning.tracks import pick

# Bars divide the choices. Each of these three kinds is as likely: bare answers, fuller ones and courtesies.
_REPLIES = {
    "en": (
        "yes|yes|yes|no|no|no|yeah|yep|nope|sure|okay",
        "yes, please|no, thanks|no, thank you|yes, I do|yes, it is|no, I don't|no, not yet|not really|"
        "of course|that's right|that's fine|that's all|sounds good|I think so|I don't think so|I don't know|"
        "maybe|never|exactly|correct|I'm fine|me too|why not",
        "hello|hi|hi there|good morning|good afternoon|good evening|thanks|thank you|thank you very much|"
        "bye|goodbye|see you|nice to meet you|excuse me|pardon|help|stop|go on|say that again",
    ),
    "ja": (
        "はい|はい|はい|はい|いいえ|いいえ|いいえ|うん|ううん",
        "はい、そうです|そうです|違います|いいえ、違います|お願いします|はい、お願いします|大丈夫です|"
        "いいです|いいよ|結構です|あります|ありません|ないです|好きです|分かりました|分かりません|"
        "分からない|知りません|知らない|もちろん|初めてです|まだです|元気です",
        "こんにちは|おはよう|おはようございます|こんばんは|はじめまして|よろしく|よろしくお願いします|"
        "ありがとう|ありがとうございます|ありがとうございました|さようなら|バイバイ|またね|もう一回|やめて",
    ),
}


def reply(rng: Generator, language: str) -> str:
    return pick(rng, pick(rng, _REPLIES[language]).split("|"))
