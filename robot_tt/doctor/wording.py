"""All that the checks say, in English and Japanese. A finding's code is its check, a dot, and its outcome."""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Words(NamedTuple):
    en: str
    ja: str

    def filled(self, values: Mapping[str, object]) -> "Words":
        return Words(*(each.format_map(values) for each in self))


class Outcome(NamedTuple):
    state: Literal["ok", "note", "warning", "fault"]
    text: Words
    advice: Words


def _ok(en: str, ja: str) -> Outcome:
    return Outcome("ok", Words(en, ja), Words("", ""))


def _note(en: str, ja: str, do_en: str, do_ja: str) -> Outcome:
    return Outcome("note", Words(en, ja), Words(do_en, do_ja))


def _warning(*words: str) -> Outcome:
    return _note(*words)._replace(state="warning")


def _fault(*words: str) -> Outcome:
    return _note(*words)._replace(state="fault")


PROMPTS = {
    "listening": Words(
        "Listening to the room. Please keep quiet.", "室内の音を聞いています。お静かに願います。"
    ),
    "turn": Words(
        "Next, {name} alone counts to ten, as loudly as in conversation.",
        "次は {name} さんだけが、普段の声で 1 から 10 まで数えてください。",
    ),
    "speak": Words("{name}, please speak now.", "{name} さん、お話しください。"),
    "camera": Words("Watching the camera.", "カメラを確認しています。"),
    "move": Words(
        "The robot will face ahead, turn to its own left and back, and may look up. Keep hands clear of it.",
        "ロボットが正面、ロボット自身の左、上などへ頭を動かします。手を近づけないでください。",
    ),
    "moving": Words("The robot is moving.", "ロボットが動いています。"),
    "left": Words("Is it facing to its own left?", "ロボットは、ロボット自身の左を向いていますか？"),
    "up": Words("Is it looking up?", "ロボットは上を向いていますか？"),
    "sound": Words(
        'The robot will say "{words}" {times} times. Everyone keeps quiet, with a microphone near it.',
        "ロボットが「{words}」と {times} 回話します。マイクをロボットの近くに置き、お静かに願います。",
    ),
    "sounding": Words(
        "The robot speaks: {number} of {times}.", "ロボットが話しています（{number}/{times}）。"
    ),
    "mouth": Words("Did its mouth light up as it spoke?", "話している間、口が光りましたか？"),
}

FINDINGS = {
    "settings.ok": _ok("the model and the script load", "モデルと台本を読み込めます"),
    "settings.bad": _fault(
        "robot-tt would not start", "この設定では起動できません", "correct it", "設定を直してください。"
    ),
    "service.running": _note(
        "it is running and holds the devices, so this is its own report",
        "サービスが機器を使用中のため、その報告を表示します",
        "for the voices and the robot's delay, open /setup in its console",
        "声とロボットの遅延は、コンソールの /setup で確認できます。",
    ),
    "service.unreported": _fault(
        "it takes commands, but no report came from {publish}",
        "コマンドには応答しますが、{publish} から報告が届きません",
        "give the --publish address that it printed; if that is the one, start it again",
        "起動時に表示された --publish のアドレスを指定してください。",
    ),
    "options.untried": _warning(
        "{options} could not be tried while it runs",
        "サービスの動作中は {options} を試せません",
        "stop the service, and run this again",
        "サービスを止めてから、もう一度実行してください。",
    ),
    "input.ok": _ok("sound arrives, at {level_db:.0f} dBFS", "音が届いています（{level_db:.0f} dBFS）"),
    "input.file": _ok("it is an audio file, and can be read", "音声ファイルを読み込めます"),
    "input.closed": _fault(
        "it cannot be opened",
        "開けません",
        "plug it in",
        "接続を確認し、マイクを使用中のほかのプログラムを閉じてください。",
    ),
    "input.silent": _fault(
        "it gives only zeros",
        "無音（ゼロ）しか届きません",
        "check the system's microphone permission, and that it is switched on",
        "システムのマイク使用許可と、マイクの電源を確認してください。",
    ),
    "input.muted": _fault(
        "it has gone to zeros",
        "途中から無音（ゼロ）になりました",
        "check its mute switch and its battery",
        "ミュートスイッチと電池を確認してください。",
    ),
    "input.gated": _warning(
        "it gives zeros between words",
        "発話の合間が無音（ゼロ）になります",
        "switch off its noise gate or the system's noise suppression, since zeros can pass for a mute",
        "ミュートと区別できないため、ノイズゲートやノイズ抑制を切ってください。",
    ),
    "input.noisy": _fault(
        "it is never quiet",
        "静かになりません",
        "move it away from fans and other talk, or lower its gain",
        "ファンや話し声から離すか、ゲインを下げてください。",
    ),
    "input.stalled": _fault(
        "no audio arrives", "音声が届きません", "replug it", "ケーブルを確認するか、挿し直してください。"
    ),
    "input.unplugged": _fault("it is unplugged", "抜けています", "plug it in", "接続してください。"),
    "input.duplicate": _fault(
        "it carries another microphone's audio",
        "別のマイクと同じ音声です",
        "check that the receiver is not set to mono",
        "両方のマイクが接続されていること、受信機がモノラル設定でないことを確認してください。",
    ),
    "gaps.some": _warning(
        "{lost_s:.2f} s of its audio were lost",
        "音声が {lost_s:.2f} 秒欠けました",
        "plug it in without a hub, and close programs that keep this computer busy",
        "ハブを使わずに接続し、負荷の高いプログラムを閉じてください。",
    ),
    "voice.ok": _ok("{name} is heard on {source}", "{name} さんの声は {source} に入っています"),
    "voice.skipped": _note(
        "{name} did not speak",
        "{name} さんは確認していません",
        "check again once they are here",
        "到着したら、もう一度確認してください。",
    ),
    "voice.unheard": _fault(
        "no microphone heard {name}",
        "どのマイクにも {name} さんの声が入りません",
        "switch it on, raise its gain, check the system's microphone permission, and speak for longer",
        "電源、ゲイン、システムのマイク使用許可を確認し、長めに話してください。",
    ),
    "voice.shared": _fault(
        "{name} and {other} are both heard best on {source}",
        "{name} さんと {other} さんの声が、どちらも {source} に最もよく入ります",
        "give each a microphone that is switched on, and set any receiver to separate channels, not mono",
        "各自のマイクの電源を入れ、受信機はモノラルではなく別々のチャンネルに設定してください。",
    ),
    "voice.swapped": _fault(
        "{name} is heard on {source}, which is set as {other}'s",
        "{name} さんの声が、{other} さん用の {source} に入っています",
        "swap the microphones, or save this result",
        "マイクを交換するか、この結果を保存してください。",
    ),
    "twin.found": _note(
        "there is another device of the same model",
        "同じ型の機器がもう 1 台あります",
        "their numbers can change after a restart or a replug: check the voices again then",
        "再起動や挿し直しで番号が変わることがあります。その際は声を確認し直してください。",
    ),
    "level.ok": _ok(
        "speech is at {speech_db:.0f} dBFS, {above_db:.0f} dB above the room",
        "声は {speech_db:.0f} dBFS で、室内の音より {above_db:.0f} dB 大きいです",
    ),
    "level.low": _warning(
        "speech is faint, at {speech_db:.0f} dBFS",
        "声が小さすぎます（{speech_db:.0f} dBFS）",
        "raise its gain by about {raise_db:.0f} dB",
        "ゲインを {raise_db:.0f} dB ほど上げてください。",
    ),
    "level.masked": _warning(
        "speech is only {above_db:.0f} dB above the room",
        "声と室内の音の差が {above_db:.0f} dB しかありません",
        "clip it a hand's width below the chin, and quieten the room",
        "マイクをあごの 10 cm ほど下に付け、室内を静かにしてください。",
    ),
    "level.clipped": _fault(
        "it clips, on {share:.1%} of its samples",
        "音が割れています（サンプルの {share:.1%}）",
        "lower its gain by 10 dB, and check again",
        "ゲインを 10 dB 下げて、もう一度確認してください。",
    ),
    "bleed.ok": _ok(
        "the most bleed is {bleed_db:.0f} dB, with {other}",
        "かぶりは最大 {bleed_db:.0f} dB です（{other} さんとの間）",
    ),
    "bleed.high": _warning(
        "bleed with {other} is {bleed_db:.0f} dB",
        "{other} さんとのかぶりが {bleed_db:.0f} dB あります",
        "seat them further apart, and clip each microphone nearer the mouth",
        "席を離し、マイクを口の近くに付けてください。",
    ),
    "bleed.same": _fault(
        "it cannot tell {name} from {other}: the bleed is {bleed_db:.0f} dB",
        "{name} さんと {other} さんを区別できません（かぶり {bleed_db:.0f} dB）",
        "have each wear their own microphone, and speak one at a time",
        "各自がマイクを身に付け、一人ずつ話してください。",
    ),
    "robot.ready": _ok("it is ready", "準備ができています"),
    "robot.untouched": _note(
        "its port is there, but was not opened, since the robot would move",
        "ポートはありますが、ロボットが動くため開いていません",
        "to try it, run this in a terminal, or add --yes robot",
        "試すには、端末で実行するか --yes robot を付けてください。",
    ),
    "robot.none": _note(
        "there is none",
        "ロボットはありません",
        "give --robot, unless another program is the robot",
        "別のプログラムがロボット役でなければ、--robot を指定してください。",
    ),
    "robot.absent": _fault(
        "it is not ready",
        "準備ができていません",
        "check its power, its address and its cable or network",
        "電源、アドレス、ケーブルやネットワークを確認してください。Sota では RobotController を起動します。",
    ),
    "stream.offered": _ok("it streams speech (audio_stream_v1)", "音声をストリーミングできます"),
    "stream.classic": _note(
        "it takes only whole clips (play_wav)",
        "音声はクリップ単位でのみ再生できます（play_wav）",
        "keep its lines short, since each starts only once it has all arrived",
        "全体が届いてから再生されるため、台詞は短くしてください。",
    ),
    "stream.busy": _warning(
        "another program holds its audio stream",
        "別のプログラムが音声ストリームを使用中です",
        "close that program, or restart RobotController",
        "そのプログラムを閉じるか、RobotController を再起動してください。",
    ),
    "turn.ok": _ok("its head turns as it is told", "頭は指示どおりに左右へ動きます"),
    "turn.stuck": _fault(
        "its head did not follow",
        "頭が指示どおりに動きません",
        "free it if it is held, or restart the robot's controller",
        "引っかかりがないか確認し、ロボットのコントローラーを再起動してください。",
    ),
    "turn.still": _warning(
        "it did not report turning its head",
        "頭を動かしたという報告がありません",
        "if it has a head, check that it is free, and that the robot reports its bearing",
        "頭のあるロボットなら、引っかかりがないこと、向きを報告していることを確認してください。",
    ),
    "turn.mirrored": _warning(
        "it did not turn to its own left",
        "ロボット自身の左を向きませんでした",
        "its left is your right as you face it; if it really turned right, it will look at the wrong people",
        "向かい合うと左右は逆です。本当に右を向いた場合は、違う人の方を見てしまいます。",
    ),
    "tilt.ok": _ok("its head tilts as it is told", "頭は指示どおりに上下へ動きます"),
    "tilt.stuck": _fault(
        "its head did not tilt",
        "頭が上下に動きません",
        "free it if it is held, or restart RobotController",
        "引っかかりがないか確認し、RobotController を再起動してください。",
    ),
    "tilt.reversed": _warning(
        "it looks down when told to look up",
        "上を向く指示で下を向きます",
        "set pitch_sign = {sign} under [robot]",
        "[robot] の pitch_sign を {sign} にしてください。",
    ),
    "mouth.dark": _warning(
        "its mouth did not light",
        "口が光りませんでした",
        "have RobotController play through the ALSA device `default`",
        "RobotController の再生先を ALSA の default にしてください。",
    ),
    "delay.ok": _ok(
        "its sound starts after {delay_s:.3f} s ({heard} tries, within {spread_s:.3f} s)",
        "{delay_s:.3f} 秒後に音が出ます（{heard} 回、ばらつき {spread_s:.3f} 秒）",
    ),
    "delay.other": _warning(
        "its sound starts after {delay_s:.3f} s ({heard} tries, within {spread_s:.3f} s), "
        "but start_delay_s is {set_s:g}",
        "{delay_s:.3f} 秒後に音が出ます（{heard} 回、ばらつき {spread_s:.3f} 秒）が、設定は {set_s:g} 秒です",
        "save this result, or set start_delay_s = {delay_s:g} under [robot]",
        "この結果を保存するか、[robot] の start_delay_s を {delay_s:g} にしてください。",
    ),
    "delay.uneven": _warning(
        "its sound starts after about {delay_s:.3f} s, but the tries differ by {spread_s:.3f} s",
        "約 {delay_s:.3f} 秒後に音が出ますが、{spread_s:.3f} 秒のばらつきがあります",
        "use a cable or a quieter wireless network, and measure again",
        "有線か、空いている無線ネットワークで測り直してください。",
    ),
    "delay.long": _fault(
        "its sound starts only after {delay_s:.1f} s",
        "音が出るまで {delay_s:.1f} 秒かかります",
        "at most 2 s can be allowed for: use a cable or a quieter network, and no Bluetooth",
        "補正できるのは 2 秒までです。有線か空いているネットワークを使い、Bluetooth は避けてください。",
    ),
    "delay.unheard": _fault(
        "the microphones heard it in {heard} of {times} tries",
        "ロボットの声がマイクに入ったのは {times} 回中 {heard} 回です",
        "turn its volume up, hold a microphone near it, and switch off any echo cancelling",
        "音量を上げ、マイクを近づけ、エコーキャンセルを切ってください。",
    ),
    "delay.failed": _fault(
        "it could not speak", "発話できませんでした", "check the robot", "ロボットを確認してください。"
    ),
    "delay.simulated": _note(
        "the simulator makes no sound",
        "シミュレーターは音を出しません",
        "measure the delay with the real robot",
        "遅延は実機で測ってください。",
    ),
    "delay.deaf": _note(
        "no live microphone can time its sound",
        "遅延を測れるマイクがありません",
        "check again with a microphone that works",
        "使えるマイクをつないで、もう一度確認してください。",
    ),
    "stop.ok": _ok(
        "it falls silent about {stop_s:.2f} s after a stop", "停止の約 {stop_s:.2f} 秒後に静かになります"
    ),
    "stop.slow": _warning(
        "it talks on for {stop_s:.1f} s or more after a stop",
        "停止の後も {stop_s:.1f} 秒以上話し続けます",
        "it will talk over whoever interrupts: check the network, and keep its lines short",
        "割り込んだ人と声が重なります。ネットワークを確認し、台詞を短くしてください。",
    ),
    "camera.ok": _ok("pictures arrive", "映像が届いています"),
    "camera.absent": _fault(
        "there is no usable picture",
        "使える映像が届きません",
        "check the camera and its sender",
        "カメラの接続、使用許可、送信側、レンズの覆いと照明を確認してください。",
    ),
    "camera.doubted": _warning(
        "pictures arrive, but something is amiss",
        "映像は届いていますが、問題があります",
        "check the [camera] settings",
        "[camera] の設定を確認してください。",
    ),
    "view.head": _ok(
        "it turns with the head, sees {degrees:.0f}° from side to side, and is {late_s:.2f} s late",
        "頭と一緒に動きます。水平画角は {degrees:.0f}°、遅延は {late_s:.2f} 秒です",
    ),
    "view.fixed": _ok("it does not turn with the head", "頭と一緒には動きません（固定カメラ）"),
    "view.mirrored": _fault(
        "its picture moves the wrong way as the head turns",
        "頭を回すと、映像が逆方向に動きます",
        "switch off mirroring in the camera or its sender",
        "カメラか送信側の左右反転を切ってください。",
    ),
    "view.unclear": _warning(
        "its field of view could not be measured",
        "画角を測れませんでした",
        "have it face a well-lit scene with some detail, keep still, and check again",
        "明るく模様のある場所に向け、動かずにもう一度確認してください。",
    ),
    "buttons.ok": _ok("the port is open", "ポートを開けました"),
    "buttons.absent": _fault(
        "they are not connected", "接続されていません", "plug them in", "接続してください。"
    ),
    "take.troubled": _fault(
        "it is not reaching the disk",
        "ディスクに書き込めていません",
        "free some room",
        "空きを作ってください。",
    ),
}
