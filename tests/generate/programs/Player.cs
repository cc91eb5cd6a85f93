// Plays scripts on generated machines, as playing.py does on the engine.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text.Json;

public class Player : DispatchProxy
{
    private readonly List<object> nodes = new();
    private JsonElement job, habits;
    private Dictionary<string, object> attributes;
    private Dictionary<string, JsonElement> plans;
    private List<object> calls;

    public static void Main(string[] args)
    {
        var jobs = JsonDocument.Parse(File.ReadAllText(args[0])).RootElement.EnumerateArray();
        var traces = jobs.Select(job => job.GetProperty("scripts").EnumerateArray().Select(steps =>
        {
            var machine = Type.GetType(job.GetProperty("machine").GetString());
            var player = (Player)Create(machine.GetConstructors()[0].GetParameters()[0].ParameterType, typeof(Player));
            return player.Play(machine, job, steps);
        }));
        Console.Write(JsonSerializer.Serialize(traces));
    }

    private List<object> Play(Type machine, JsonElement job, JsonElement steps)
    {
        this.job = job;
        attributes = job.GetProperty("attributes").EnumerateObject().ToDictionary(p => p.Name, p => Value(p.Value));
        nodes.Add(Activator.CreateInstance(machine, this));
        foreach (var node in job.GetProperty("nodes").EnumerateArray()) nodes.Add(Read(node, 1));
        var trace = new List<object>();
        foreach (var step in steps.EnumerateArray())
        {
            calls = new();
            plans = step.GetProperty("plans").EnumerateObject().ToDictionary(p => p.Name, p => p.Value);
            habits = step.GetProperty("habits");
            try { Perform(step.GetProperty("do")); }
            catch (TargetInvocationException) { calls.Add("error"); }
            var flags = job.GetProperty("flags").EnumerateArray().Select(flag => new[] { Read(flag, 1), Read(flag, 2) });
            var elapsed = nodes.Select(node => node.GetType().GetProperty("Elapsed").GetValue(node));
            trace.Add(new object[] { calls, flags.ToArray(), elapsed.ToArray(), attributes.Values.ToArray() });
        }
        return trace;
    }

    private object Read(JsonElement entry, int member)
    {
        var node = nodes[entry[0].GetInt32()];
        return node.GetType().GetProperty(entry[member].GetString()).GetValue(node);
    }

    private void Perform(JsonElement call)
    {
        if (call[0].ValueKind == JsonValueKind.String)
        {
            if (call[0].GetString() == "raise") throw new Exception("on purpose");
            attributes[call[1].GetString()] = Value(call[2]);
            return;
        }
        var node = nodes[call[0].GetInt32()];
        var given = call[2].EnumerateArray().Select(Value).ToArray();
        // Of overloads: the Update that Unity calls, and the SetState of a child that is named State.
        var method = node.GetType().GetMethods()
            .Where(m => m.Name == call[1].GetString())
            .MaxBy(m => (m.GetParameters().Length == given.Length, m.GetParameters().Any(p => p.ParameterType == typeof(float))));
        var args = method.GetParameters().Select((parameter, at) =>
            parameter.ParameterType == typeof(object[]) ? given[at..]
            : at < given.Length ? As(parameter.ParameterType, given[at])
            : Type.Missing);
        if (method.Invoke(node, args.ToArray()) is bool result) calls.Add(result);
    }

    protected override object Invoke(MethodInfo method, object[] args)
    {
        if (method.Name.StartsWith("get_")) return As(method.ReturnType, attributes[method.Name[4..]]);
        if (method.Name.StartsWith("set_")) return attributes[method.Name[4..]] = args[0];
        var hook = job.GetProperty("hooks").GetProperty(method.Name);
        var (label, parent) = (hook[0].GetString(), hook[1].GetInt32());
        if (parent > 0 && args[0] != nodes[parent]) throw new Exception("not its own state");
        calls.Add(args.Skip(parent > 0 ? 1 : 0).SelectMany(arg => arg as object[] ?? new[] { arg }).Prepend(label).ToArray());
        if (!plans.Remove(label, out var plan) && !habits.TryGetProperty(label, out plan)) return null;
        foreach (var call in plan.EnumerateArray()) Perform(call);
        return null;
    }

    private static object As(Type type, object value) =>
        value == null ? null
        : type.IsEnum ? Enum.ToObject(type, value)
        : Convert.ChangeType(value, Nullable.GetUnderlyingType(type) ?? type);

    private static object Value(JsonElement json) => json.ValueKind switch
    {
        JsonValueKind.Object => json.GetProperty("state").GetInt32(),
        JsonValueKind.Number => json.TryGetInt32(out var whole) ? whole : (object)json.GetDouble(),
        JsonValueKind.String => json.GetString(),
        JsonValueKind.Null => null,
        _ => json.GetBoolean(),
    };
}
