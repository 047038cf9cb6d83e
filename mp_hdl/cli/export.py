"""Write a design in the format that the file's extension names.

example: mp-hdl export majority:5 -o voter.v --name voter --enable
"""

from argparse import ArgumentParser, Namespace

from ..exporting import EXTENSIONS, export
from ..files import refuse_overwrite
from .design import add_design_arguments, load_design


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help=" ".join(EXTENSIONS))
    add = parser.add_argument_group("for RTL").add_argument
    add("--name", help="the module's name")
    add("--enable", action="store_true", help="add the clock enable `en`")
    add("--stream", action="store_true", help="add ready/valid handshakes for the samples and the answers")
    add("--family", type=str.lower, help="use this FPGA family's cells; by default the RTL is portable")


def run(args: Namespace) -> int:
    refuse_overwrite(args.output, args.design)
    rtl_options = {option: getattr(args, option) for option in ("name", "enable", "stream", "family")}
    export(load_design(args), args.output, **rtl_options)
    return 0
