"""Recording a contradiction, its end, or a waiver."""

from msgspec.structs import replace

from ..kernel.address import parse_ref
from ..kernel.content import check_storable
from ..kernel.heads import MAINLINE
from ..kernel.refusal import Refusal
from ..kernel.remarks import Remark, decide_remark
from ..kernel.reply import Reply, Section
from ..kernel.writes import Write
from .call import Call
from .remember import refuse, situation_for


def remark(call: Call, said: Remark) -> Reply:
    try:
        check_storable({"address": said.address, "dependent": said.other})
        addresses = [parse_ref(said.address).address]
        if said.kind != "waive":
            addresses.append(parse_ref(said.other).address)
            said = replace(said, other=addresses[1])
        situation = situation_for(call, [Write(address) for address in addresses])
        said = replace(said, address=addresses[0])
        events = decide_remark(situation, said, call.reader.contradictions, call.ledger.now)
    except Refusal as refusal:
        return refuse(call, refusal, ())
    call.tell_changes()
    call.ledger.append([(event, MAINLINE) for event in events])
    call.session.written += len(events)
    del call.reader.contradictions
    rows = map(call.reader.row, call.reader.states(addresses).values())
    return call.reply(Section("Recorded", call.show(rows)))
