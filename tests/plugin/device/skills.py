"""The skills of the scenarios. "perform the NAME trick" calls `trick_NAME`."""

import asyncio
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager
from ovos_workshop.decorators import (
    common_query,
    fallback_handler,
    intent_handler,
    skill_api_method,
)
from ovos_workshop.intents import IntentBuilder
from ovos_workshop.skills import OVOSSkill
from ovos_workshop.skills.api import SkillApi
from ovos_workshop.skills.converse import ConversationalSkill
from ovos_workshop.skills.fallback import FallbackSkill


def room_of(message):
    return SessionManager.get(message).session_id


class Kitchen(ConversationalSkill):
    def initialize(self):
        self.chatting, self.humming, self.lock = set(), set(), threading.Lock()
        self.settings_changed = threading.Event()
        self.settings_change_callback = self.settings_changed.set
        self.was_ready = False
        self.add_event("mycroft.ready", lambda message: setattr(self, "was_ready", True))
        self.add_event("kitchen.bell", lambda m: self.speak(f"Bell {m.data['times']}."))
        self.add_event("kitchen.once", lambda message: self.speak("Only once."), once=True)
        self.add_event("kitchen.locked", self.take_lock)
        self.add_event("kitchen.fail", lambda message: {}["shelf"])
        self.add_event("kitchen.stock", lambda m: self.bus.emit(m.response({"eggs": 6})))

    @intent_handler("greet.intent")
    def greet(self, message):
        self.speak_dialog("greet")

    @intent_handler("brew.intent")
    def brew(self, message):
        self.speak_dialog("brew", {key: message.data[key] for key in ("count", "drink")})

    @intent_handler(IntentBuilder("Lamp").require("Switch").require("Lamp").optionally("State"))
    def lamp(self, message):
        self.speak(f"Lamp {message.data.get('State', 'toggled')}.")

    @intent_handler(IntentBuilder("Again").require("Again").require("Song"))
    def again(self, message):
        self.speak("Once more.")

    @intent_handler("perform.intent")
    def perform(self, message):
        getattr(self, f"trick_{message.data['name']}")(message)

    def can_converse(self, message):
        return room_of(message) in self.chatting

    can_answer = can_converse

    def converse(self, message):
        if room_of(message) not in self.chatting:
            return False
        heard = message.data["utterances"][0]
        if heard == "goodbye":
            self.chatting.discard(room_of(message))
        if heard == "explode":
            raise ValueError("no small talk")
        self.speak(f"You said {heard}.")
        return True

    def can_stop(self, message):
        return room_of(message) in self.humming

    def stop_session(self, session):
        was_humming = session.session_id in self.humming
        self.humming.discard(session.session_id)
        return was_humming

    def take_lock(self, message):
        self.speak(f"Lock {self.lock.acquire(timeout=5)}.")

    def trick_three(self, message):
        for word in ("One.", "Two.", "Three."):
            self.speak(word, wait=True)

    def trick_nothing(self, message):
        pass

    def trick_screen(self, message):
        self.gui["dish"] = "soup"
        self.gui.show_text("Soup")

    def trick_sound(self, message):
        self.play_audio("snd/acknowledge.mp3")

    def trick_song(self, message):
        self.set_context("Song", "anthem")

    def trick_disable(self, message):
        self.disable_intent("greet.intent")

    def trick_relay(self, message):
        data = {"utterances": ["greet the kitchen"], "lang": self.lang}
        self.bus.emit(message.forward("recognizer_loop:utterance", data))

    def trick_where(self, message):
        session = SessionManager.get(message)
        self.speak(f"{session.session_id}, {session.lang}, {session.site_id}, {self.system_unit}.")

    def trick_ask(self, message):
        self.speak(f"Soup: {self.get_response('ask')}.")

    def trick_picky(self, message):
        soup = self.get_response("ask", validator=lambda said: said == "leek", on_fail="retry")
        self.speak(f"Soup: {soup}.")

    def trick_twice(self, message):
        self.speak(f"{self.get_response('ask')} with {self.get_response('Which bread?')}.")

    def trick_confirm(self, message):
        self.speak(f"Salt: {self.ask_yesno('Any salt?')}.")

    def trick_choose(self, message):
        self.speak(f"Chosen: {self.ask_selection(['barley', 'lentil'], 'ask')}.")

    def trick_sulk(self, message):
        raise ValueError(self.get_response("ask"))

    def trick_chat(self, message):
        self.chatting.add(room_of(message))

    def trick_hum(self, message):
        room = room_of(message)
        self.humming.add(room)
        while room in self.humming:
            self.speak("Hum.", wait=True)

    def trick_radio(self, message):
        self.humming.add(room_of(message))

    def trick_lock(self, message):
        with self.lock:
            self.bus.emit(message.forward("kitchen.locked"))

    def trick_thread(self, message):
        def later():
            time.sleep(0.2)
            self.bus.emit(message.forward("kitchen.bell", {"times": 1}))

        threading.Thread(target=later).start()

    def trick_timer(self, message):
        bell = message.forward("kitchen.bell", {"times": 2})
        threading.Timer(0.3, self.bus.emit, [bell]).start()

    def trick_schedule(self, message):
        self.schedule_event(self.greet, 3600, name="roast")

    def trick_due(self, message):
        left = self.get_scheduled_event_status("roast")
        self.speak(f"Due in {round(left / 600) * 10} minutes.")

    def trick_colour(self, message):
        self.speak(f"Colour {self.settings.get('colour')}.")

    def trick_paint(self, message):
        self.settings["colour"] = "green"
        self.settings.store()

    def trick_edit(self, message):
        self.settings_changed.clear()
        with open(self.settings_path, "w") as file:
            json.dump({**self.settings, "colour": "blue"}, file)
        self.speak(f"Told {self.settings_changed.wait(10)}, {self.settings['colour']}.")

    def trick_remember(self, message):
        known = self.file_system.exists("note")
        self.file_system.open("note", "w").close()
        self.speak(f"Known {known}.")

    def trick_weather(self, message):
        reply = self.bus.wait_for_response(
            message.forward("weather.get", {"city": "Oslo"}), timeout=1
        )
        self.speak(f"Sky {reply and reply.data['sky']}.")

    def trick_stock(self, message):
        self.speak(
            f"Eggs {self.bus.wait_for_response(message.forward('kitchen.stock')).data['eggs']}."
        )

    def trick_api(self, message):
        self.speak(f"Sum {SkillApi.get('library.test').add(2, 3)}.")

    def trick_ready(self, message):
        reply = self.bus.wait_for_response(message.forward("mycroft.skills.is_ready"))
        self.speak(f"Ready {reply.data['status']}, told {self.was_ready}.")

    def trick_aloud(self, message):
        self.bus.emit(Message("speak", {"utterance": "To the device."}))

    def trick_raise(self, message):
        raise KeyError("oven")

    def trick_mumble(self, message):
        self.speak_dialog("no_such_dialog")

    def trick_crash(self, message):
        threading.Thread(target=lambda: 1 / 0).start()

    def trick_pool(self, message):
        ThreadPoolExecutor().submit(lambda: int("many"))

    def trick_task(self, message):
        async def fail():
            raise OSError("no gas")

        threading.Thread(target=asyncio.run, args=(fail(),)).start()

    def trick_hang(self, message):
        threading.Event().wait()


class Library(OVOSSkill):
    @skill_api_method
    def add(self, first, second):
        return first + second

    @common_query()
    def answer(self, phrase, lang):
        return ("Paris.", 0.7) if "capital" in phrase else None


class Atlas(OVOSSkill):
    @common_query()
    def answer(self, phrase, lang):
        return ("Lima.", 0.95) if "peru" in phrase.lower() else None


class Porter(FallbackSkill):
    def can_answer(self, message):
        return "luggage" in message.data["utterances"][0]

    @fallback_handler(priority=50)
    def carry(self, message):
        if "fragile" in message.data["utterance"]:
            raise RuntimeError("dropped it")
        if "heavy" in message.data["utterance"]:
            return False
        self.speak("Carried.")
        return True

    @fallback_handler(priority=60)
    def fetch_trolley(self, message):
        self.speak("With a trolley.")
        return True


class Apologist(FallbackSkill):
    def can_answer(self, message):
        return True

    @fallback_handler(priority=95)
    def apologise(self, message):
        self.speak("No idea.")
        return True
